// Finds where each pixel's ray meets the shapes.

#include "shapes/tracing/bounces.glsl"
#include "shapes/tracing/march.glsl"
#include "world/mesh_probe.glsl"

uniform float u_max_distance;

// The distance along the ray, and the work that it took: steps + STEP_RANGE * shapes evaluated. The second is
// negative inside the shapes, and zero on a reflected mesh. For a miss, the first is RS_FAR.
out vec4 o_hit;

void main()
{
  if (!has_ray(ivec2(gl_FragCoord.xy))) {
    discard;
    return;
  }
  Ray ray = pixel_ray(ivec2(gl_FragCoord.xy));
  vec4 beam = beam_of(ivec2(gl_FragCoord.xy));
  beam.xy *= ray.per_depth;
  vec2 span = vec2(beam.x, min(u_far * ray.per_depth, u_max_distance));
  float to_mesh = IS_REFLECTED && ray.side > 0.0 && u_probe_scale > 0.0 ? trace_meshes(ray) : RS_FAR;
  span.y = min(span.y, to_mesh);
  march(ray.origin + u_camera, ray.direction, ray.side, span, beam, ray.footprint * u_tolerance);
  float work = float(min(ray_march.steps, STEP_RANGE - 1) + STEP_RANGE * min(ray_march.evaluations, 16383));
  o_hit = ray_march.side != 0.0 ? vec4(ray_march.t, ray_march.side * work, 0.0, 0.0) :
                                  vec4(to_mesh, to_mesh < RS_FAR ? 0.0 : work, 0.0, 0.0);
}
