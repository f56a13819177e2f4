// Runs a cell's list for a stretch of a ray: the distance at its start, and a bound that it stays above from there.
//
// A convex shape's distance stays above its tangent. A union of straight lines is concave, so it stays above its chord,
// and a cut is convex, so it stays above its tangent. Twists, bends and noise bend the line by no more than their
// second derivative. Whatever else there is falls no faster than the ray moves, and costs only the cells that it is in
// their long steps.

#include "shapes/field/cells.glsl"
#include "shapes/field/groups.glsl"
#include "shapes/field/stack.glsl"

#define LOOK_BACK (1.0 / 64.0)  // of the stretch. A secant from behind lies under a convex distance too.

// At a share s of the stretch, the distance is at least value + rise * s - sag * s * s.
struct Bound {
  float value;
  float rise;
  float sag;
};

Bound bound_of(float value, float rise, float sag)
{
  Bound bound;
  bound.value = value;
  bound.rise = rise;
  bound.sag = sag;
  return bound;
}

struct Stretch {
  vec3 start;
  vec3 travel;
};

Bound sphere_bound(int entry, Stretch stretch)
{
  vec3 offset = stretch.start - node_centre(entry);
  float away = length(offset);
  return bound_of(away - node_radius(entry), dot(offset, stretch.travel) / max(away, 1e-20), 0.0);
}

Bound shape_bound(int entry, Stretch stretch)
{
  if (is_searched(entry)) {
    return bound_of(searched_slope(entry, stretch.start, 0.0).w, -length(stretch.travel), 0.0);
  }
  vec3 local = (stretch.start - node_centre(entry)) * node_axes(entry);
  vec3 travel = stretch.travel * node_axes(entry);
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  vec2 parameters = node_parameters(entry);
  float rounding = node_rounding(entry);
  int shape = node_shape(entry);
  vec2 values = vec2(0.0);
  int behind = int(entry_is(entry, ENTRY_CONVEX));
  do {
    vec3 p = local - float(behind) * LOOK_BACK * travel;
    values = vec2(values.y, primitive_distance(shape, p, size, parameters, rounding));
  } while (behind-- > 0);
  return bound_of(values.y, entry_is(entry, ENTRY_CONVEX) ? (values.y - values.x) / LOOK_BACK : -length(travel), 0.0);
}

// Says whether a group moves its members in a way whose curvature has no known bound.
#ifdef RARE_MODIFIERS
bool is_unforeseeable(int entry)
{
  return HAS_RARE_MODIFIER(entry) || node_folds(entry) != 0 || node_endless_axes(entry) != 0;
}
#else
#define is_unforeseeable(entry) false
#endif

// Returns the stretch as the group's members see it: the tangent of the curve that it is warped into.
Stretch stretch_in_group(int entry, Stretch stretch)
{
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

Bound group_bound(int entry, Stretch stretch, Bound members)
{
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    vec3 part = melt_bound(entry, stretch.start, stretch.travel, vec3(members.value, members.rise, members.sag));
    return bound_of(part.x, part.y, part.z);
  }
#endif
  if (!is_deformed(entry) && !is_unforeseeable(entry)) {
    return members;
  }
  float value = leave_group(entry, stretch.start, members.value);
  float behind = leave_group(entry, stretch.start - LOOK_BACK * stretch.travel, members.value - LOOK_BACK * members.rise);
  float half_squared = 0.5 * dot(stretch.travel, stretch.travel);
  float sag = members.sag;
  if (is_warped(entry)) {
    sag = (sag + half_squared * warp_curvature(entry, stretch)) / node_warp_stretch(entry);
  }
  float frequency = node_noise_frequency(entry);
  sag += half_squared * node_noise_height(entry) * frequency * frequency * NOISE_CURVATURE;
  if (is_unforeseeable(entry)) {
    return bound_of(value, -sqrt(2.0 * half_squared) / node_distance_scale(entry), 0.0);
  }
  // The secant from behind is off by its share of the sag.
  return bound_of(value, (value - behind) / LOOK_BACK - LOOK_BACK * sag, sag);
}

Bound union_bound(Bound first, Bound second, float blend, bool chamfer)
{
  float value = blended_min(first.value, second.value, blend, chamfer).x;
  float end = blended_min(first.value + first.rise, second.value + second.rise, blend, chamfer).x;
  return bound_of(value, end - value, max(first.sag, second.sag));
}

Bound shelled_bound(int entry, Bound operand, float span)
{
  vec4 own = apply_shell(entry, vec4(operand.rise, operand.sag, 1.0, operand.value));
  bool is_inner_wall = own.z < 0.0;  // of a shell, which is not convex
  return bound_of(own.w, is_inner_wall ? -span : own.x, is_inner_wall ? 0.0 : own.y);
}

Bound joined_bound(int entry, Bound result, Bound operand, float span)
{
  operand = shelled_bound(entry, operand, span);
  if (entry_is(entry, ENTRY_START)) {
    result = bound_of(RS_FAR, 0.0, 0.0);
  }
#ifdef JOINTS
  bool is_jagged = is_relief(node_operation(entry)) || node_joint(entry) == JOINT_STAIRS;
#else
  bool is_jagged = false;
#endif
  if (node_operation(entry) == OPERATION_UNION && node_influence(entry) == 1.0 && !is_jagged) {
    return union_bound(result, operand, node_blend(entry), node_joint(entry) != JOINT_SMOOTH);
  }
  vec4 joined = apply_operation(entry, result.value, operand.value);
  float kept = node_operation(entry) == OPERATION_UNION || is_jagged ? 0.0 : joined.w;
  return bound_of(joined.x, kept * result.rise - (1.0 - kept) * span, result.sag);
}

Stretch stretch_of(vec3 origin, vec3 direction, float t, float rest)
{
  Stretch stretch;
  stretch.start = origin + t * direction;
  stretch.travel = rest * direction;
  return stretch;
}

// The outermost stretch is made again from the ray, which saves registers. Only those within groups are kept.
#ifdef DEEP_GROUPS
#define kept_stretch(depth) outer_stretches[max(depth - 1, 0)]
#else
#define kept_stretch(depth) outer_stretches[0]
#endif

Bound field_bound(Cell cell, vec3 origin, vec3 direction, float t, float rest)
{
  Stretch stretch = stretch_of(origin, direction, t, rest);
  Bound result = bound_of(RS_FAR, 0.0, 0.0);
  Bound outer_bounds[STACK_SIZE];
  Stretch outer_stretches[STACK_SIZE - 1];
  int depth = 0;
  int next = cell.first;
  int end = cell.first + cell.count;
  do {
    int entry = list_entry(next);
    if (entry_is(entry, ENTRY_SPHERE)) {
      do {
        result = union_bound(result, sphere_bound(entry, stretch), node_blend(entry), false);
        entry = ++next < end ? list_entry(next) : ENTRY_NONE;
      } while (entry_is(entry, ENTRY_SPHERE));
    }
    if (opens_group(entry) || wraps_shape(entry)) {
      stack_push(outer_bounds, depth, result)
#ifdef DEFORMATIONS
      kept_stretch(depth) = stretch;
      stretch = stretch_in_group(entry, stretch);
#endif
      depth++;
      result = bound_of(RS_FAR, 0.0, 0.0);
    }
    if (!opens_group(entry) && entry != ENTRY_NONE) {
      Bound operand = result;
      if (!closes_group(entry)) {
        operand = shape_bound(shape_of(entry), stretch);
      }
      if (wraps_shape(entry)) {
        operand = shelled_bound(shape_of(entry), operand, length(stretch.travel));
      }
      if (closes_group(entry) || wraps_shape(entry)) {
        depth--;
#ifdef DEFORMATIONS
        // Adding a depth of 0 keeps the compiler from holding the first result.
        stretch = stretch_of(origin, direction, t + float(depth), rest + float(depth));
#ifdef GROUPS
        if (depth > 0) {
          stretch = kept_stretch(depth);
        }
#endif
#endif
        operand = group_bound(entry, stretch, operand);
        stack_pop(outer_bounds, depth, result)
      }
      result = joined_bound(entry, result, operand, length(stretch.travel));
    }
  } while (++next < end);
  return result;
}

// Returns the share of the stretch that the bound shows to be clear.
float clear_share(Bound bound)
{
  float value = max(bound.value, 0.0);
  float root = sqrt(bound.rise * bound.rise + 4.0 * bound.sag * value);
  return bound.value + bound.rise > bound.sag ? 1.0 : 2.0 * value / max(root - bound.rise, 1e-30);
}
