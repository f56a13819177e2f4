// Defines the shading point that a material's input nodes read.

#include "materials/converters.glsl"

struct ShadingPoint {
  vec3 position;  // in the world, like the directions
  vec3 local;
  vec3 camera;  // with z pointing forwards
  vec3 origin;  // of the object
  vec3 incoming;
  mat3 normal_matrix;  // it also turns a normal to the camera's side
  float backfacing;
};

vec3 shading_normal(ShadingPoint at, vec3 local_normal)
{
  return node_normalize(at.normal_matrix * local_normal);
}

// Returns the unpolarised reflectance of a dielectric.
float node_fresnel(float cosine, float ior, float backfacing)
{
  float ratio = backfacing > 0.0 ? 1.0 / ior : ior;
  float squared = ratio * ratio - 1.0 + cosine * cosine;
  if (squared <= 0.0) {
    return 1.0;
  }
  float inner = sqrt(squared);
  float across = (inner - cosine) / (inner + cosine);
  float along = (cosine * (inner + cosine) - 1.0) / (cosine * (inner - cosine) + 1.0);
  return 0.5 * across * across * (1.0 + along * along);
}

float node_facing(float cosine, float blend)
{
  float bias = clamp(blend, 0.0, 0.99999);
  return 1.0 - node_power(cosine, bias < 0.5 ? 2.0 * bias : 0.5 / (1.0 - bias));
}
