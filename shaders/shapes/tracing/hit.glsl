// Finds the surface at a hit of trace.frag.glsl: a shape's, or a reflected mesh's.

#include "shapes/tracing/bounces.glsl"
#include "shapes/field/probe.glsl"
#include "world/mesh_probe.glsl"

#define MESH_ROUGHNESS 0.7

uniform sampler2D t_hits;

// Returns the gradient of the distance. Leaves the material in `field_material`.
vec3 hit_gradient(Ray ray, vec2 hit, bool with_material)
{
  vec3 point = ray.origin + hit.x * ray.direction;
  vec3 gradient;
  if (IS_REFLECTED && hit.y == 0.0) {
    field_depth = 0;
    vec4 mesh = probe_texel(point - u_probe_centre);
    gradient = probe_normal(mesh);
    field_material.color = vec4(probe_color(mesh), 0.0);
    field_material.finish = vec4(MESH_ROUGHNESS, 0.0, 0.0, 0.0);
    field_material.glass = vec2(0.0, 1.5);
    field_material.node = -1.0 - mesh.w;
  }
  else {
    gradient = probe(point + u_camera, 0.1 * footprint_at(ray, hit.x), with_material).xyz;
  }
  // Later runs of the interpreter, as for shadows, find distances alone.
  wants_material = false;
  gradient_width = 0.0;
  return gradient;
}

vec3 facing_the_ray(vec3 gradient, Ray ray, vec2 hit)
{
  return dot(gradient, gradient) > 1e-12 ? (hit.y < 0.0 ? -gradient : gradient) : -ray.direction;
}
