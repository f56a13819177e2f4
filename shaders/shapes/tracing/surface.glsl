// Packs what a ray found into one texel. Where it missed, x is RS_FAR.
//
// x is the distance along the ray, and w the node with the largest share. y and z each hold 16 bits of the normal
// above one byte. That of y says how the ray goes on, and that of z whether it is selected and on which side the ray was.

#include "common/helpers.glsl"
#include "common/octahedron.glsl"

// The ways in which a ray goes on. Each has six bits of its own: a mirror its roughness, and glass its index.
#define RAY_ENDS 0
#define RAY_REFLECTS 64
#define RAY_REFRACTS 128

int reflecting(float roughness)
{
  return RAY_REFLECTS + int(round(63.0 * unit_clamp(roughness)));
}

int refracting(float ior)
{
  return RAY_REFRACTS + int(round(63.0 * sqrt(unit_clamp(0.5 * (ior - 1.0)))));
}

// Packs a surface into one texel. A reflected mesh has a negative node: minus one, less its links.
vec4 packed_surface(float t, vec3 normal, int onwards, bool selected, bool is_inside, float node)
{
  vec2 bytes = vec2(float(onwards), float(int(selected) + 2 * int(is_inside)));
  return vec4(t, 256.0 * round(32767.0 * octahedral_place(normal) + 32768.0) + bytes, node);
}

bool has_hit(vec4 surface)
{
  return surface.x < RS_FAR;
}

// Returns the normal, which faces the ray.
vec3 normal_of(vec4 surface)
{
  return octahedral_direction((floor(surface.yz / 256.0) - 32768.0) / 32767.0);
}

int onwards_of(vec4 surface)
{
  return int(surface.y) & (RAY_REFLECTS | RAY_REFRACTS);
}

float roughness_of(vec4 surface)
{
  return onwards_of(surface) == RAY_REFLECTS ? float(int(surface.y) & 63) / 63.0 : 0.0;
}

float ior_of(vec4 surface)
{
  float root = float(int(surface.y) & 63) / 63.0;
  return 1.0 + 2.0 * root * root;
}

float selection_of(vec4 surface)
{
  return float(int(surface.z) & 1);
}

// Returns 1 if the ray came from outside the shapes, and -1 from inside.
float side_of(vec4 surface)
{
  return (int(surface.z) & 2) != 0 ? -1.0 : 1.0;
}

int node_of(vec4 surface)
{
  return int(surface.w);
}
