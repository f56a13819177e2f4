// Holds the meshes as seen from one point among the shapes, for reflections to look up.
//
// An octahedral map. Each texel holds the distance from that point, or RS_FAR; the normal, in twice 12 bits;
// the square root of the colour, in three bytes; and the links.

#include "common/camera.glsl"
#include "world/packed_normal.glsl"

#define PROBE_STEPS 10

uniform sampler2D t_probe;
uniform vec3 u_probe_centre;
uniform vec2 u_probe_jitter;  // in texels; over the samples it smooths their steps
uniform float u_probe_scale;  // the size of the shapes; 0 where there is no probe

ivec2 probe_pixel(vec3 offset)
{
  vec2 place = (0.5 * octahedral_place(offset) + 0.5) * float(PROBE_SIZE) + u_probe_jitter;
  return clamp(ivec2(place), 0, PROBE_SIZE - 1);
}

vec4 probe_texel(vec3 offset)
{
  return texelFetch(t_probe, probe_pixel(offset), 0);
}

vec3 probe_normal(vec4 texel)
{
  return unpacked_normal(texel.y);
}

vec3 probe_color(vec4 texel)
{
  vec3 root = vec3(ivec3(int(texel.z) >> 16, int(texel.z) >> 8, int(texel.z)) & 255) / 255.0;
  return root * root;
}

// Returns the plane of the mesh that the probe sees in a direction: its normal, and its offset along that.
vec4 probe_plane(vec3 offset)
{
  vec2 centre = (vec2(probe_pixel(offset)) + 0.5) / float(PROBE_SIZE);
  vec4 texel = probe_texel(offset);
  vec3 normal = probe_normal(texel);
  return vec4(normal, texel.x < RS_FAR ? texel.x * dot(normal, octahedral_direction(2.0 * centre - 1.0)) : -RS_FAR);
}

float plane_crossing(vec4 plane, vec3 from, vec3 direction)
{
  float approach = dot(plane.xyz, direction);
  return plane.w > -RS_FAR && approach < -1e-4 ? (plane.w - dot(plane.xyz, from)) / approach : RS_FAR;
}

// Returns how far a ray goes until it meets a mesh. Wherever it passes behind one, it tries that surface's plane, so a
// floor is exact. What the probe cannot see takes the place of what hides it.
float trace_meshes(Ray ray)
{
  vec3 from = ray.origin - u_probe_centre;
  float scale = max(length(from), u_probe_scale);
  float guess = RS_FAR;
  for (int i = 1; i <= PROBE_STEPS; i++) {
    float share = float(i) / (float(PROBE_STEPS) + 0.02);  // even steps in the angle that the probe sees
    vec3 point = from + scale * share / (1.0 - share) * ray.direction;
    if (length(point) > probe_texel(point).x) {
      float t = plane_crossing(probe_plane(point), from, ray.direction);
      if (t > 0.0 && t < RS_FAR) {
        point = from + t * ray.direction;
        vec4 plane = probe_plane(point);
        if (abs(dot(plane.xyz, point) - plane.w) < 0.03 * length(point)) {
          return t;
        }
        guess = plane.w > -RS_FAR ? t : guess;
      }
    }
  }
  return guess;
}
