// Marches one cone for all the rays of a block of pixels, and notes the depths that they can skip.

#undef CAMERA_RAYS  // one variant serves every bounce

#include "shapes/tracing/beams.glsl"
#include "shapes/tracing/cones.glsl"
#include "shapes/field/field.glsl"

#define BEAM_STEPS 128
#define LEAVING_STEPS 12
#define LEAVING_GROWTH 3.0  // of a cone's radius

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

// A reflection's cone starts on its mirror, which all its rays leave. It is taken to meet nothing else until it is clear
// of that, if this takes only a few pixels and the distance rises all the way.
bool is_still_leaving(float value, float last_value, float radius, float first_radius, int steps)
{
  return value >= last_value && radius <= LEAVING_GROWTH * first_radius && steps < LEAVING_STEPS;
}

void main()
{
  o_work = vec4(0.0);
  o_beam = vec4(0.0);
  vec2 middle = gl_FragCoord.xy * u_own_block;
  bool is_leaving = u_bounces > 0;
  Cone cone = camera_cone(middle, u_own_block);
  if (is_leaving) {
    cone = reflected_cone(ivec2(gl_FragCoord.xy) * int(u_own_block), int(u_own_block));
  }
  vec3 origin = cone.origin + u_camera;
  vec3 extent = u_grid.x > 0.0 ? min(u_bounds, vec3(0.9999 * u_grid.x)) : u_bounds;
  float far = !cone.exists ? -RS_FAR : is_leaving ? length(origin) + cone.width.x + length(u_bounds) : u_far;
  float last = min(box_span(origin, safe_inverse(cone.travel), extent).y, far);

  vec4 wider = beam_of(ivec2(middle));
  float depth = wider.x;
  float side = cone.side;
  float last_value = -RS_FAR;
  vec2 slicing = vec2(0.0);  // where slices start, and their thickness; 0 until the cone meets a surface
  int slice = 0;
  ivec2 touched = ivec2(0);
  for (int i = 0; i < BEAM_STEPS && depth < far && slice < BEAM_SLICES; i++) {
    float radius = cone.width.x + cone.width.y * abs(depth);
    float value = signed_clearance(origin + depth * cone.travel, extent, 1.5 * radius);
    side = side != 0.0 ? side : sign(value);
    value *= side;
    float room = value - radius;
    bool is_touching = room < 0.25 * radius;
    is_leaving = is_leaving && is_touching;
    if (is_leaving ? !is_still_leaving(value, last_value, radius, cone.width.x, i) : value < -radius) {
      break;  // it is of no use, or every ray has crossed a surface
    }
    last_value = value;
    if (is_leaving) {
      depth += max(value, radius);
    }
    else if (is_touching) {
      slicing = slicing.y > 0.0 ? slicing : vec2(depth, max((last - depth) / float(BEAM_SLICES), radius));
      touched |= slices_before(slice + 1) ^ slices_before(slice);
      depth = slicing.x + float(++slice) * slicing.y;
    }
    else {
      depth += room / (length(cone.travel) + cone.width.y);
    }
    depth = past_clear_slices(wider, depth);
    slice = slicing.y > 0.0 ? max(slice, int(min((depth - slicing.x) / slicing.y, float(BEAM_SLICES)))) : 0;
  }
  if (!is_leaving) {
    o_beam = vec4(slicing.y > 0.0 ? slicing.x : depth, slicing.y, vec2(slices_before(slice) & ~touched));
  }
}
