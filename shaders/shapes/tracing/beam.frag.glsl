// Marches one cone for all the rays of a block of pixels, and notes the depths that they can skip.

#include "shapes/tracing/beams.glsl"
#include "common/camera.glsl"
#include "shapes/field/field.glsl"

#define BEAM_STEPS 128

uniform float u_own_block;  // narrower than those of t_beams

out vec4 o_beam;
out vec4 o_work;  // steps, and shapes evaluated; only the benchmark gives it a target

// Returns a signed lower bound on the distance. No surface is nearer than the size of this. Shapes are evaluated only
// where the cells promise less than `enough`.
float signed_clearance(vec3 point, vec3 extent, float enough)
{
  vec3 within = clamp(point, -extent, extent);
  float beyond = distance(point, within);
  Cell cell = find_cell(within);
  float value = cell.half_size > 0.0 ? sign(cell.value) * max(known_clearance(cell, within), 0.0) : 0.0;
  float known = length(vec2(beyond, value));
  bool among_planes = beyond > 0.0 && u_grid.x > 0.0 && u_outside_list.y > 0.0;
  if (among_planes) {
    within = point;
    cell = find_cell(point);
  }
  // Cells away from the surface keep their ancestors' lists, which can be very long.
  if (among_planes || (known < enough && !is_clear_of_surface(cell))) {
    value = field_distance(cell, within);
    o_work.xy += vec2(1.0, float(cell.count));
  }
  float size = among_planes ? min(abs(value), known) : length(vec2(beyond, value));
  return value < 0.0 ? -size : size;
}

ivec2 slices_before(int slice)
{
  return (ivec2(1) << clamp(slice - ivec2(0, WORD_BITS), 0, WORD_BITS)) - 1;
}

void main()
{
  o_work = vec4(0.0);
  vec3 middle = vec3(gl_FragCoord.xy * u_own_block, 1.0);
  vec3 origin = u_ray_origin * middle + u_camera;
  vec3 travel = u_ray_travel * middle;
  // At one depth, the block's rays lie within this radius of the middle one: a constant, and a share of the depth.
  vec3 corner = vec3(0.5, 0.5, 0.0) * (u_own_block - 1.0);
  vec2 width = vec2(length(u_ray_origin * corner), length(u_ray_travel * corner));
  vec3 extent = u_grid.x > 0.0 ? min(u_bounds, vec3(0.9999 * u_grid.x)) : u_bounds;
  float last = min(box_span(origin, safe_inverse(travel), extent).y, u_far);

  vec4 wider = beam_of(ivec2(middle.xy));
  float depth = wider.x;
  float side = 0.0;
  vec2 slicing = vec2(0.0);  // where slices start, and their thickness; 0 until the cone meets a surface
  int slice = 0;
  ivec2 touched = ivec2(0);
  for (int i = 0; i < BEAM_STEPS && depth < u_far && slice < BEAM_SLICES; i++) {
    float radius = width.x + width.y * abs(depth);
    float value = signed_clearance(origin + depth * travel, extent, 1.5 * radius);
    side = side != 0.0 ? side : sign(value);
    if (side * value < -radius) {
      break;  // every ray has crossed a surface
    }
    float room = side * value - radius;
    if (room < 0.25 * radius) {
      slicing = slicing.y > 0.0 ? slicing : vec2(depth, max((last - depth) / float(BEAM_SLICES), radius));
      touched |= slices_before(slice + 1) ^ slices_before(slice);
      depth = slicing.x + float(++slice) * slicing.y;
    }
    else {
      depth += room / (length(travel) + width.y);
    }
    depth = past_clear_slices(wider, depth);
    slice = slicing.y > 0.0 ? max(slice, int(min((depth - slicing.x) / slicing.y, float(BEAM_SLICES)))) : 0;
  }
  o_beam = vec4(slicing.y > 0.0 ? slicing.x : depth, slicing.y, vec2(slices_before(slice) & ~touched));
}
