// Runs a cell's list for a stretch of a ray: the distance at its start, and a bound on it from there. Outside the shapes
// the distance stays above the bound, and inside them below.
//
// A convex shape's distance lies above its tangent and below its chord. A union is concave, so it lies above its chords
// and below its tangent, and a cut is the other way round. Twists, bends and noise bend a line by no more than their
// second derivative. Whatever else there is changes no faster than the ray moves, and costs only the cells that it is in
// their long steps.

#include "shapes/field/cells.glsl"
#include "shapes/field/groups.glsl"
#include "shapes/field/stack.glsl"

#define LOOK_BACK (1.0 / 64.0)  // of the stretch. A secant from behind lies under a convex distance too.

// A bound has a value at each of these shares of the stretch, and runs straight between them. The first is exact. They
// crowd near the start, so that a shape that threatens only the far end does not shorten the step.
#define STATIONS vec4(0.0, 1.0 / 16.0, 0.25, 1.0)
#define Bound vec4

struct Stretch {
  vec3 start;
  vec3 travel;
};

// Below, `side` is 1 for a ray outside the shapes, and -1 for one inside.
Bound steepest_bound(float value, float span, float side)
{
  return value - side * span * STATIONS;
}

Bound sphere_bound(int entry, Stretch stretch, float side)
{
  vec3 offset = stretch.start - node_centre(entry);
  float away = length(offset);
  float rise = side > 0.0 ? dot(offset, stretch.travel) / max(away, 1e-20) : length(offset + stretch.travel) - away;
  return away - node_radius(entry) + rise * STATIONS;
}

// Returns by how much a torus's distance may fall below its tangent at the end of the stretch. Only in its hole is it
// not convex.
float torus_sag(vec3 p, vec3 travel, float radius)
{
  float from_axis = max(length(p.xy), 1e-20);
  float inwards = max(radius - from_axis, 0.0);
  return inwards / max(length(vec2(inwards, p.z)), 1e-20) * dot(travel.xy, travel.xy) / (2.0 * from_axis);
}

// Returns the least rise of an extrusion's distance. Along its depth it is convex, whatever its outline does.
float extrusion_rise(vec3 p, vec3 travel, float height, float rounding, float value)
{
  float r = min(rounding, height);
  float facing = unit_clamp((abs(p.z) - height + r) / max(value + r, 1e-20));
  float rise = facing * sign(p.z) * travel.z - sqrt(1.0 - facing * facing) * length(travel.xy);
  return value + r > 0.0 ? rise : -length(travel);
}

Bound shape_bound(int entry, Stretch stretch, float side)
{
  if (is_searched(entry)) {
    return steepest_bound(searched_slope(entry, stretch.start, 0.0).w, length(stretch.travel), side);
  }
  vec3 local = (stretch.start - node_centre(entry)) * node_axes(entry);
  vec3 travel = stretch.travel * node_axes(entry);
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  vec2 parameters = node_parameters(entry);
  float rounding = node_rounding(entry);
  int shape = node_shape(entry);
  bool has_secant = entry_is(entry, ENTRY_CONVEX) || (shape == TORUS_SHAPE && side > 0.0);
  float other_end = side > 0.0 ? -LOOK_BACK : 1.0;  // of the secant
  vec2 values = vec2(0.0);
  int tap = int(has_secant);
  do {
    vec3 p = local + float(tap) * other_end * travel;
    values = vec2(values.y, primitive_distance(shape, p, size, parameters, rounding));
  } while (tap-- > 0);
  float span = length(travel);
  float sag = shape == TORUS_SHAPE ? torus_sag(local, travel, size.x) : 0.0;
  if (has_secant && sag <= span) {
    // The secant from behind is off by its share of the sag.
    return values.y + ((values.x - values.y) / other_end - sag * (LOOK_BACK + STATIONS)) * STATIONS;
  }
#ifdef ALL_SHAPES
  if (shape == EXTRUSION_SHAPE && side > 0.0) {
    return values.y + extrusion_rise(local, travel, parameters.x * size.z, rounding, values.y) * STATIONS;
  }
#endif
  return steepest_bound(values.y, span, side);
}

// Says whether a group moves its members in a way whose curvature has no known bound.
#ifdef RARE_MODIFIERS
bool is_unforeseeable(int entry)
{
  bool result = HAS_RARE_MODIFIER(entry) || node_folds(entry) != 0;
#ifdef LATTICES
  result = result || node_endless_axes(entry) != 0;
#endif
  return result;
}
#else
#define is_unforeseeable(entry) false
#endif

// Returns the stretch as the group's members see it: the tangent of the curve that it is warped into.
Stretch stretch_in_group(int entry, Stretch stretch)
{
  if (!may_deform(entry)) {
    return stretch;
  }
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    Stretch in_copy;
    in_copy.start = enter_melt(entry, stretch.start);
    in_copy.travel = melted_travel(entry, stretch.start, stretch.travel);
    return in_copy;
  }
#endif
  if (!is_warped(entry) && !is_unforeseeable(entry)) {
    return stretch;
  }
  Stretch inner;
  inner.start = enter_group(entry, stretch.start);
  inner.travel = (inner.start - enter_group(entry, stretch.start - LOOK_BACK * stretch.travel)) / LOOK_BACK;
  return inner;
}

// Returns the most that the warped point accelerates, for a point that moves at unit speed.
// This and `group_bound` cover the modifiers with `has_lookahead` in core/shapes/modifiers.py.
float warp_curvature(int entry, Stretch stretch)
{
  float radius = node_radius(entry);
  float turn = abs(node_twist(entry)) + abs(node_bend(entry));
  vec3 offset = stretch.start - node_centre(entry);
  float farthest = max(length(offset), length(offset + stretch.travel));
  float holding = farthest > WARP_CORE * radius ? 2.0 / ((1.0 - WARP_CORE) * radius) * node_warp_stretch(entry) : 0.0;
  return holding + turn * (2.0 + turn * min(farthest, radius)) * (1.0 + abs(node_bend(entry)) * radius);
}

#ifdef MELTS
// Turns the bound of a part's copy, along the tangent of the warped stretch, into the part's.
Bound melt_bound(int entry, Stretch stretch, Bound copy, float side)
{
  Melted part = melted(entry, above_floor(entry, stretch.start), copy.x);
  float span = length(stretch.travel);
  vec3 travel = stretch.travel * node_axes(entry);
  float rise = part.per_drips > 0.0 ? -part.per_drips * span : dot(part.gradient, travel);
  float sag = 0.5 * dot(travel.xy, travel.xy) * melt_curvature(entry);
  Bound outside = part.value + rise * STATIONS + part.per_copy * (copy - copy.x - sag * STATIONS * STATIONS);
  return side > 0.0 ? outside : steepest_bound(part.value, span, side);
}
#endif

Bound group_bound(int entry, Stretch stretch, Bound members, float side)
{
  if (!may_deform(entry)) {
    return members;
  }
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    return melt_bound(entry, stretch, members, side);
  }
#endif
  float value = leave_group(entry, stretch.start, members.x);
  if (is_unforeseeable(entry) || side < 0.0) {
    return steepest_bound(value, length(stretch.travel) / node_distance_scale(entry), side);
  }
  float rise = (members.y - members.x) / STATIONS.y;
  Bound shortfall = min(members - members.x - rise * STATIONS, 0.0);
  float behind = leave_group(entry, stretch.start - LOOK_BACK * stretch.travel, members.x - LOOK_BACK * rise);
  float frequency = node_noise_frequency(entry);
  float curvature = node_noise_height(entry) * frequency * frequency * NOISE_CURVATURE;
  if (is_warped(entry)) {
    curvature += warp_curvature(entry, stretch) / node_warp_stretch(entry);
    shortfall /= node_warp_stretch(entry);
  }
  float sag = 0.5 * dot(stretch.travel, stretch.travel) * curvature;
  return value + ((value - behind) / LOOK_BACK - sag * (LOOK_BACK + STATIONS)) * STATIONS + shortfall;
}

Bound union_bound(Bound first, Bound second, float blend, bool chamfer, float side)
{
  vec3 least = blended_min(first.x, second.x, blend, chamfer);
  if (side < 0.0) {
    return least.x + mix(first - first.x, second - second.x, least.z);
  }
  return Bound(least.x,
               blended_min(first.y, second.y, blend, chamfer).x,
               blended_min(first.z, second.z, blend, chamfer).x,
               blended_min(first.w, second.w, blend, chamfer).x);
}

Bound shelled_bound(int entry, Bound operand, float span, float side)
{
  if (keeps_its_distance(entry)) {
    return operand;
  }
  vec4 own = apply_shell(entry, vec4(1.0, 0.0, 0.0, operand.x));
  bool may_meet_inner_wall = own.x < 0.0 || (side < 0.0 && node_shell(entry) > 0.0);  // which is not convex
  return may_meet_inner_wall ? steepest_bound(own.w, span, side) : own.w + own.x * (operand - operand.x);
}

Bound joined_bound(int entry, Bound result, Bound operand, float span, float side)
{
  operand = shelled_bound(entry, operand, span, side);
  if (entry_is(entry, ENTRY_PLAIN)) {
    return union_bound(result, operand, node_blend(entry), false, side);
  }
#ifdef JOINTS
  bool is_jagged = is_relief(node_operation(entry)) || node_joint(entry) == JOINT_STAIRS;
#else
  bool is_jagged = false;
#endif
  bool is_union = node_operation(entry) == OPERATION_UNION;
  if (is_union && node_influence(entry) == 1.0 && !is_jagged) {
    return union_bound(result, operand, node_blend(entry), node_joint(entry) != JOINT_SMOOTH, side);
  }
  vec4 joined = apply_operation(entry, result.x, operand.x);
  float kept = is_union || is_jagged || side < 0.0 ? 0.0 : joined.w;
  return steepest_bound(joined.x, (1.0 - kept) * span, side) + kept * (result - result.x);
}

Stretch stretch_of(vec3 origin, vec3 direction, float t, float rest)
{
  Stretch stretch;
  stretch.start = origin + t * direction;
  stretch.travel = rest * direction;
  return stretch;
}

// Holds the stretch in the space of the open groups, and what gives back the one outside when a group ends.
Stretch own_stretch;
#ifdef DEEP_GROUPS
Stretch outer_stretches[STACK_SIZE];
#else
int outer_group;  // a stack would take too many registers, so the ray enters this again
#endif

// Follows an entry into or out of its group, and returns the stretch that its shape sees. `depth` counts the groups round it.
Stretch follow_entry(int entry, int depth, Stretch of_ray)
{
  int entered = opens_group(entry) || wraps_shape(entry) ? entry : ENTRY_NONE;
#ifdef DEEP_GROUPS
  if (opens_group(entry)) {
    outer_stretches[depth] = own_stretch;
  }
  else if (closes_group(entry)) {
    own_stretch = outer_stretches[depth];
  }
#else
  outer_group = opens_group(entry) && depth == 0 ? entry : outer_group;
  if (closes_group(entry)) {
    own_stretch = of_ray;
    entered = depth > 0 ? outer_group : ENTRY_NONE;
  }
#endif
  Stretch inner = own_stretch;
  if (entered != ENTRY_NONE) {
    inner = stretch_in_group(entered, own_stretch);
  }
  if (!wraps_shape(entry)) {
    own_stretch = inner;
  }
  return inner;
}

Bound field_bound(Cell cell, vec3 origin, vec3 direction, float t, float rest, float side)
{
  own_stretch = stretch_of(origin, direction, t, rest);
  Bound result = Bound(RS_FAR);
  Bound outer_bounds[STACK_SIZE];
  int depth = 0;
  int index = 0;  // an end of the list would take one more register
  do {
    int entry = list_entry(cell.first + index);
    if (entry_is(entry, ENTRY_SPHERE)) {
      do {
        result = union_bound(result, sphere_bound(entry, own_stretch, side), node_blend(entry), false, side);
        entry = ++index < cell.count ? list_entry(cell.first + index) : ENTRY_NONE;
      } while (entry_is(entry, ENTRY_SPHERE));
    }
    depth -= int(closes_group(entry));
    Stretch inner = own_stretch;
#ifdef DEFORMATIONS
    float zero = float(min(depth, 0));  // keeps the compiler from holding the ray's stretch in registers
    inner = follow_entry(entry, depth, stretch_of(origin, direction, t + zero, rest + zero));
#endif
    if (opens_group(entry)) {
      stack_push(outer_bounds, depth, result)
      depth++;
      result = Bound(RS_FAR);
    }
    else if (entry != ENTRY_NONE) {
      Bound operand = result;
      float inner_span = length(inner.travel);
      if (closes_group(entry)) {
        stack_pop(outer_bounds, depth, result)
      }
      else {
        operand = shape_bound(shape_of(entry), inner, side);
      }
      if (wraps_shape(entry)) {
        operand = shelled_bound(shape_of(entry), operand, inner_span, side);
      }
      if (closes_group(entry) || wraps_shape(entry)) {
        operand = group_bound(entry, own_stretch, operand, side);
      }
      result = joined_bound(entry, result, operand, length(own_stretch.travel), side);
    }
  } while (++index < cell.count);
  return result;
}

// Returns the share of the stretch that a bound on the distance from the surface shows to be clear.
float clear_share(Bound bound)
{
  // The first piece that ends at the surface: its stations, and its values.
  vec4 piece = bound.y <= 0.0 ? vec4(STATIONS.xy, bound.xy) :
               bound.z <= 0.0 ? vec4(STATIONS.yz, bound.yz) :
                                vec4(STATIONS.zw, bound.zw);
  return bound.x <= 0.0 ? 0.0 : piece.w > 0.0 ? 1.0 : mix(piece.x, piece.y, piece.z / (piece.z - piece.w));
}
