// How deep all the rays of a block of pixels can start: marches one cone for them, on the cells' bounds alone.

#include "lib/camera.glsl"
#include "lib/cells.glsl"

#define BEAM_STEPS 64

uniform vec2 u_span;  // the nearest and farthest depth

out vec4 o_depth;

void main()
{
  vec3 middle = vec3(gl_FragCoord.xy * float(BEAM_SIZE), 1.0);
  vec3 origin = u_ray_origin * middle + u_camera;
  vec3 travel = u_ray_travel * middle;
  // At one depth, the block's rays lie within this radius of the middle one: a constant, and a share of the depth.
  vec3 corner = vec3(0.5, 0.5, 0.0) * float(BEAM_SIZE);
  vec2 width = vec2(length(u_ray_origin * corner), length(u_ray_travel * corner));
  float depth = u_span.x;
  for (int i = 0; i < BEAM_STEPS && depth < u_span.y; i++) {
    vec3 point = origin + depth * travel;
    Cell cell = find_cell(point);
    float to_bounds = length(max(abs(point) - u_bounds, 0.0));
    float radius = width.x + width.y * abs(depth);
    float room = max(to_bounds, cell.half_size > 0.0 ? known_clearance(cell, point) : 0.0) - radius;
    if (room < 0.25 * radius) {
      break;
    }
    depth += room / (length(travel) + width.y);
  }
  o_depth = vec4(depth);
}
