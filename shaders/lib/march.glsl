// Sphere tracing through the cells.
//
// A ray ends where the distance changes sign, not where it gets small. Shapes whose distances fall short,
// such as long ellipsoids, therefore get no halo.

#include "lib/field.glsl"

#define MAX_CELL_VISITS 1024

struct March {
  float t;
  float side;  // 1 for a hit from outside, -1 from inside, 0 for a miss
  int steps;
  int evaluations;
};

// Where a ray crosses a sphere from the given side, or RS_FAR.
float ball_crossing(vec4 ball, vec3 origin, vec3 direction, float side)
{
  float nearest = dot(ball.xyz - origin, direction);
  vec3 miss = origin + nearest * direction - ball.xyz;
  float squared = ball.w * ball.w - dot(miss, miss);
  return squared < 0.0 || nearest + sqrt(squared) < 0.0 ? RS_FAR : nearest - side * sqrt(squared);
}

// The hit is within `tolerance.x + tolerance.y * t` of the surface, along the ray.
March march(vec3 origin, vec3 direction, vec2 span, vec2 tolerance, int max_steps)
{
  vec3 inverse_direction = safe_inverse(direction);
  vec2 in_cube = box_span(origin, inverse_direction, vec3(u_grid.x));
  vec2 in_bounds = box_span(origin, inverse_direction, u_bounds);
  vec2 range = vec2(max(span.x, in_bounds.x), min(span.y, in_bounds.y));

  March result;
  result.t = range.x;
  result.side = 0.0;
  result.steps = 0;
  result.evaluations = 0;
  Cell cell;
  float cell_end = -RS_FAR;
  int lone = ENTRY_NONE;
  float side = 0.0;
  vec2 previous = vec2(0.0);  // t and distance of the last sample; no distance after a leap
  for (int visit = 0; visit < max_steps + MAX_CELL_VISITS && result.t <= range.y; visit++) {
    float t = result.t;
    vec3 point = origin + t * direction;
    float rounding_error = 1e-6 * (abs(t) + length(point)) + 1e-12;
    float least = max(tolerance.x + tolerance.y * abs(t), rounding_error);
    if (t >= cell_end) {
      cell = find_cell(point);
      if (cell.half_size > 0.0) {
        cell_end = t + max(box_span(point - cell.centre, inverse_direction, vec3(cell.half_size)).y, 0.0);
      }
      else {
        cell_end = u_grid.x > 0.0 && in_cube.x < in_cube.y && t <= in_cube.x + least ? max(t, in_cube.x) : RS_FAR;
      }
      cell_end += max(rounding_error, 1e-3 * cell.half_size);
      int was_lone = lone;
      lone = cell.count == 1 ? list_entry(cell.first) : ENTRY_NONE;
      previous.y = entry_is(lone, ENTRY_CONVEX) && lone != was_lone ? 0.0 : previous.y;
      if (cell.count == 0 || is_clear_of_surface(cell)) {
        side = side == 0.0 ? (cell.value < 0.0 ? -1.0 : 1.0) : side;
        result.t = max(cell_end, t + known_clearance(cell, point));
        previous.y = 0.0;
        continue;
      }
    }

    result.steps++;
    if (entry_is(lone, ENTRY_BALL)) {
      vec4 ball = node_texel(lone, 0);
      side = side == 0.0 ? (ball_distance(ball, point) < 0.0 ? -1.0 : 1.0) : side;
      float crossing = t + ball_crossing(ball, point, direction, side);
      result.evaluations++;
      result.t = min(crossing, cell_end);
      previous.y = 0.0;
      if (crossing < cell_end) {
        result.side = side;
        break;
      }
      continue;
    }

    float value = field_distance(cell, point);
    result.evaluations += cell.count;
    side = side == 0.0 ? (value < 0.0 ? -1.0 : 1.0) : side;
    value *= side;
    float fall = previous.y > 0.0 ? (previous.y - value) / (t - previous.x) : 1.0;
    float to_surface = value / max(fall, 1e-12);
    bool out_of_steps = result.steps >= max_steps;
    // A ray that runs out of steps while it skims a surface counts as a hit: a hole would look worse.
    if (value <= 0.0 || (previous.y > 0.0 && to_surface < 0.5 * least) || (out_of_steps && value < 16.0 * least)) {
      result.t = out_of_steps ? t : t + to_surface;
      result.side = side;
      break;
    }
    if (out_of_steps) {
      break;
    }
    float stride = value + least;
    if (entry_is(lone, ENTRY_CONVEX) && side > 0.0) {
      // Distance to a convex shape is convex along a ray, so the secant never overshoots.
      stride = max(stride, min(to_surface, cell_end - t));
    }
    result.t = cell.half_size > 0.0 ? t + stride : min(t + stride, cell_end);
    previous = vec2(t, value);
  }
  result.side = result.t <= range.y ? result.side : 0.0;
  return result;
}
