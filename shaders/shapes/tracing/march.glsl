// Sphere-traces rays through the cells.
//
// A ray ends where the distance changes sign, not where it gets small. Shapes whose distances fall short,
// such as long ellipsoids, therefore get no halo.

#include "shapes/tracing/beams.glsl"
#include "shapes/tracing/lookahead.glsl"
#ifdef CLOUDS
#include "sources/cloud_rays.glsl"
#endif
#ifdef LATTICES
#include "shapes/tracing/gaps.glsl"
#endif

#define MAX_CELL_VISITS 4096
#define LAST_STEPS 32  // the growing strides that follow a ray's ordinary steps
#define LANDING 8.0  // in tolerances: a ray this near a surface goes straight to where it expects it

uniform int u_max_steps;
uniform float u_longest_look;  // where no cell limits it
uniform float u_tolerance;  // as a share of a pixel
uniform float u_clearance;  // a ray that starts inside may leave the shapes within this distance
uniform float u_largest_tolerance;  // keeps shapes that are smaller than a pixel from swelling

struct March {
  vec3 origin;
  vec3 direction;
  vec2 tolerance;  // along the ray: at the origin, and its growth
  vec4 beam;
  float t;
  float end;
  float side;  // 1 while outside the shapes, -1 inside, 0 until that is known
  bool has_landed;
  vec2 previous;  // t and distance of the last sample; no distance after a leap
  float overstep;   // how much of the last step was not known to be clear
  Cell cell;
  float cell_end;
  int lone;  // the cell's only entry, if it has just one
  int visits;
  int steps;
  int evaluations;
};

March ray_march;

vec3 march_point()
{
  return ray_march.origin + ray_march.t * ray_march.direction;
}

float tolerance_here()
{
  return ray_march.tolerance.x + ray_march.tolerance.y * abs(ray_march.t);
}

float rounding_error()
{
  return 1e-6 * (2.0 * abs(ray_march.t) + length(ray_march.origin)) + 1e-12;
}

void note_side(float value)
{
  ray_march.side = ray_march.side != 0.0 ? ray_march.side : value < 0.0 ? -1.0 : 1.0;
}

bool is_marching()
{
  bool has_budget = ray_march.visits < MAX_CELL_VISITS && ray_march.steps < u_max_steps + LAST_STEPS;
  return ray_march.t <= ray_march.end && !ray_march.has_landed && has_budget;
}

bool needs_cell()
{
  return ray_march.t >= ray_march.cell_end && is_marching();
}

// Leaps over empty cells. Says whether the ray is still going.
bool reach_surface_cell()
{
  if (needs_cell()) {
    do {
      float resumed = past_clear_slices(ray_march.beam, ray_march.t);
#ifdef LATTICES
      resumed += gap_ahead(ray_march.origin + resumed * ray_march.direction, ray_march.direction, ray_march.end - resumed);
#endif
      ray_march.previous.y = resumed > ray_march.t ? 0.0 : ray_march.previous.y;
      ray_march.t = resumed;
      vec3 point = march_point();
      Cell cell = find_cell(point);
      bool is_beyond = cell.half_size == 0.0;
      // Adding nothing keeps the compiler from holding the inverse in registers for the whole march.
      vec3 inverse_direction = safe_inverse(ray_march.direction + min(cell.half_size, 0.0));
      vec2 span = box_span(point - cell.centre, inverse_direction, vec3(is_beyond ? u_grid.x : cell.half_size));
      float ahead = !is_beyond ? span.y : span.x < span.y && span.y > rounding_error() ? span.x : RS_FAR;
      ray_march.cell = cell;
      ray_march.visits++;
      ray_march.cell_end = ray_march.t + max(ahead, 0.0) + max(rounding_error(), 1e-3 * cell.half_size);
      if (cell.count == 0 || is_clear_of_surface(cell)) {
        note_side(cell.value);
        ray_march.t = max(ray_march.cell_end, ray_march.t + known_clearance(cell, point));
        ray_march.previous.y = 0.0;
      }
      else {
        int lone = cell.count == 1 ? list_entry(cell.first) : ENTRY_NONE;
        lone = wraps_shape(lone) ? ENTRY_NONE : lone;
        // The secant through a convex shape's distances must not use another shape's.
        ray_march.previous.y = entry_is(lone, ENTRY_CONVEX) && lone != ray_march.lone ? 0.0 : ray_march.previous.y;
        ray_march.lone = lone;
      }
    } while (needs_cell());
  }
  return is_marching();
}

// Ends the ray or moves it on, given the distance here, and a stretch ahead that is known to be clear.
void take_step(float signed_value, float clear)
{
  note_side(signed_value);
  float t = ray_march.t;
  float value = signed_value * ray_march.side;
  float tolerance = tolerance_here();
  float least = max(min(tolerance, u_largest_tolerance), rounding_error());
  bool has_slope = ray_march.previous.y > 0.0;
  float slope = has_slope ? (ray_march.previous.y - value) / (t - ray_march.previous.x) : 1.0;
  float to_surface = value / max(slope, 1e-12);
  bool is_at_surface = (value <= 0.0 && ray_march.overstep == 0.0) || (has_slope && abs(to_surface) < least);
  ray_march.evaluations += ray_march.cell.count;
  ray_march.steps++;
  if (ray_march.overstep > (is_at_surface ? LANDING * least : max(value, 0.0)) || (value <= 0.0 && !is_at_surface)) {
    // The overstep may have crossed a surface. Go back to where the ray was safe.
    ray_march.t -= ray_march.overstep;
    ray_march.overstep = 0.0;
    return;
  }
  ray_march.previous = vec2(t, value);
  ray_march.has_landed = is_at_surface;
  // Distance to a convex shape is convex along a ray, so there the secant never overshoots.
  float leap = max(entry_is(ray_march.lone, ENTRY_CONVEX) && ray_march.side > 0.0 ? to_surface : 0.0, clear);
  float stride = max(value, min(leap, ray_march.cell_end - t));
  // Only the slope can tell that a stride of a whole tolerance will not pass through a foil.
  stride = max(stride, has_slope ? least : max(0.05 * least, rounding_error()));
  // A ray that runs out of steps is skimming a surface. It goes on in growing strides until the distance changes
  // sign, which gives a coarser hit where giving up would leave a hole.
  int overdue = ray_march.steps - u_max_steps;
  stride = overdue < 0 ? stride : max(stride, max(value, tolerance) * exp2(0.3 * float(overdue + 1)));
  // If the slope holds, the next sample's distance will reach back over this much.
  // That is the step of Balint and Valasek, "Accelerating Sphere Tracing".
  float expected = to_surface < LANDING * least ? to_surface : 1.8 * value / (1.0 + max(slope, -0.3));
  ray_march.overstep = has_slope && t + expected < min(ray_march.cell_end, ray_march.end) ? max(expected - stride, 0.0) : 0.0;
  float limit = ray_march.cell.half_size > 0.0 ? RS_FAR : ray_march.cell_end;
#ifdef LATTICES
  limit = min(limit, t + list_reach(ray_march.cell, march_point()));
#endif
  ray_march.t = ray_march.has_landed ? t + to_surface : min(t + stride + ray_march.overstep, limit);
}

// The ray-sphere quadratic gives the hit in one step.
void cross_lone_sphere()
{
  vec3 point = march_point();
  note_side(sphere_distance(ray_march.lone, point));
  vec2 span = sphere_span(point, ray_march.direction, node_centre(ray_march.lone), node_radius(ray_march.lone));
  float crossing = ray_march.side > 0.0 ? span.x : span.y;
  ray_march.has_landed = ray_march.t + crossing < ray_march.cell_end;
  ray_march.t = min(ray_march.t + crossing, ray_march.cell_end);
  ray_march.previous.y = 0.0;
  ray_march.steps += int(ray_march.has_landed);  // leaving the cell is no step: it takes no sample
  ray_march.evaluations++;
}

// Each sphere's distance stays above its tangent along the ray, and a blend of tangents is concave. So the
// chord of that blend, from here to the cell's end, stays below the true distance, and its root is a safe step.
void step_among_spheres()
{
  vec3 point = march_point();
  float rest = min(ray_march.cell_end, ray_march.end) - ray_march.t;
  float here = RS_FAR;
  float there = RS_FAR;
  int next = ray_march.cell.first;
  do {
    int entry = list_entry(next);
    float blend = node_blend(entry);
    float operand = sphere_distance(entry, point);
    float slope = dot(point - node_centre(entry), ray_march.direction) / max(operand + node_radius(entry), 1e-20);
    here = blended_min(here, operand, blend, false).x;
    there = blended_min(there, operand + slope * rest, blend, false).x;
  } while (++next < ray_march.cell.first + ray_march.cell.count);
  take_step(here, here <= 0.0 ? 0.0 : there > 0.0 ? rest : rest * here / (here - there));
}

#ifdef CLOUDS
// Where a cloud is all that a cell holds, the ray goes straight to the next sphere on its way.
void leap_through_cloud()
{
  int entry = ray_march.lone;
  if (entry == ENTRY_NONE || node_shape(entry) != CLOUD_SHAPE || node_operation(entry) != OPERATION_UNION) {
    return;
  }
  vec2 cloud = node_parameters(entry);
  float swell = CLOUD_SWELL * cloud.y;
  bool is_by_a_sphere = ray_march.previous.y > 0.0 && ray_march.previous.y < 1.1 * swell * node_size_x(entry);
  if (is_by_a_sphere || ray_march.side < 0.0) {
    return;
  }
  float safe = ray_march.t - ray_march.overstep;
  vec3 start = source_point(entry, ray_march.origin + safe * ray_march.direction);
  vec3 travel = ray_march.direction * node_axes(entry) / node_size_x(entry);
  float rest = ray_march.cell_end - safe;
  float run = free_run_length(int(cloud.x), start, travel, swell, rest);
  if (run > ray_march.overstep) {
    note_side(1.0);
    ray_march.t = run < rest ? safe + run : ray_march.cell_end;
    ray_march.overstep = 0.0;
    ray_march.previous.y = 0.0;
  }
}
#endif

void step_among_shapes()
{
#ifdef CLOUDS
  leap_through_cloud();
  if (ray_march.t >= ray_march.cell_end) {
    return;
  }
#endif
  float rest = min(min(ray_march.cell_end, ray_march.end) - ray_march.t, u_longest_look);
  float side = IS_REFLECTED && ray_march.side < 0.0 ? -1.0 : 1.0;  // few of the camera's rays start inside
  Bound bound = field_bound(ray_march.cell, ray_march.origin, ray_march.direction, ray_march.t, rest, side);
  take_step(bound.x, rest * clear_share(side * bound));
}

void start_at(float t, float side)
{
  ray_march.t = t;
  ray_march.side = side;
  ray_march.has_landed = false;
  ray_march.previous = vec2(0.0);
  ray_march.overstep = 0.0;
  ray_march.cell_end = -RS_FAR;
}

// A ray that has left the shapes within its clearance starts again, two pixels on.
bool goes_past_clearance()
{
  bool has_left = ray_march.has_landed && ray_march.side < 0.0 && ray_march.t <= u_clearance;
  if (has_left) {
    start_at(ray_march.t + 2.0 * tolerance_here() / u_tolerance, 0.0);
  }
  return has_left;
}

#ifdef FORMULAS
#include "formulas/formula_rays.glsl"
#endif

// Leaves the result in `ray_march`. A ray that starts on another side than it is told lands at once, as in a crease.
void march(vec3 origin, vec3 direction, float side, vec2 span, vec4 beam, vec2 tolerance)
{
  ray_march.origin = origin;
  ray_march.direction = direction;
  ray_march.tolerance = tolerance;
  ray_march.beam = beam;
  vec2 in_bounds = box_span(origin, safe_inverse(direction), u_bounds);
  start_at(max(span.x, in_bounds.x), side);
  ray_march.end = min(span.y, in_bounds.y);
  ray_march.lone = ENTRY_NONE;
  ray_march.visits = 0;
  ray_march.steps = 0;
  ray_march.evaluations = 0;
#ifdef LONE_FORMULA
  march_through_lone_formula();
#else
  do {
    // Nested, so that neighbouring rays do the same kind of work at the same time.
    bool is_going;
    bool is_among_spheres;
    do {
      is_going = reach_surface_cell();
      is_among_spheres = is_going && ray_march.cell.is_all_spheres;
      if (is_among_spheres && ray_march.cell.count == 1) {
        cross_lone_sphere();
      }
      else if (is_among_spheres) {
        step_among_spheres();
      }
    } while (is_among_spheres && is_marching());
#ifdef FORMULAS
    if (is_going && !is_among_spheres && is_at_lone_formula()) {
      march_through_formula_cell();
      is_going = false;
    }
#endif
    if (is_going && !is_among_spheres) {
      step_among_shapes();
    }
  } while (is_marching() || goes_past_clearance());  // a second loop round this one would double the compile time
#endif
  ray_march.side = ray_march.has_landed && ray_march.t <= ray_march.end ? ray_march.side : 0.0;
}
