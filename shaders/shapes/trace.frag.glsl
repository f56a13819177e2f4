// Finds where each pixel's ray meets the shapes.

#include "shapes/bounces.glsl"
#include "shapes/march.glsl"
#include "world/mesh_probe.glsl"

uniform float u_max_distance;
uniform float u_tolerance;
uniform float u_clearance;  // a ray that starts inside may leave the shapes within this distance

// The distance along the ray, and the work that it took: steps + STEP_RANGE * shapes evaluated. The second is
// negative inside the shapes, and zero on a reflected mesh. For a miss, the first is RS_FAR.
out vec4 o_hit;

void main()
{
  Ray ray = pixel_ray(ivec2(gl_FragCoord.xy));
  if (!ray.exists) {
    discard;
    return;
  }
  vec4 beam = beam_of(ivec2(gl_FragCoord.xy));
  beam.xy *= ray.per_depth;
  vec2 span = vec2(beam.x, min(u_far * ray.per_depth, u_max_distance));
  float to_mesh = IS_REFLECTED && ray.side > 0.0 && u_probe_scale > 0.0 ? trace_meshes(ray) : RS_FAR;
  span.y = min(span.y, to_mesh);
  vec2 tolerance = ray.footprint * u_tolerance;
  for (int attempt = 0; attempt < 2; attempt++) {
    march(ray.origin + u_camera, ray.direction, ray.side, span, beam, tolerance);
    if (ray_march.side >= 0.0 || ray_march.t > u_clearance) {
      break;
    }
    span = vec2(ray_march.t + 2.0 * (tolerance.x + tolerance.y * abs(ray_march.t)) / u_tolerance, ray_march.end);
  }
  float work = float(min(ray_march.steps, STEP_RANGE - 1) + STEP_RANGE * min(ray_march.evaluations, 16383));
  o_hit = ray_march.side != 0.0 ? vec4(ray_march.t, ray_march.side * work, 0.0, 0.0) :
                                  vec4(to_mesh, to_mesh < RS_FAR ? 0.0 : work, 0.0, 0.0);
}
