// Runs a cell's list for a stretch of a ray: the distance at its start, and a bound that it stays above from there.
//
// A convex shape's distance stays above its tangent. A union of straight lines is concave, so it stays above its chord,
// and a cut is convex, so it stays above its tangent. Twists, bends and noise bend the line by no more than their
// second derivative. Whatever else there is falls no faster than the ray moves.

#include "shapes/cells.glsl"
#include "shapes/groups.glsl"
#include "shapes/stack.glsl"

#define LOOK_BACK (1.0 / 64.0)  // of the stretch. A secant from behind lies under a convex distance too.

// At a share s of the stretch, the distance is at least value + rise * s - sag * s * s.
#define lower_value x
#define lower_rise y
#define lower_sag z

struct Stretch {
  vec3 start;
  vec3 travel;
};

vec3 sphere_bound(int entry, Stretch stretch)
{
  vec3 offset = stretch.start - node_centre(entry);
  float away = length(offset);
  return vec3(away - node_radius(entry), dot(offset, stretch.travel) / max(away, 1e-20), 0.0);
}

vec3 shape_bound(int entry, Stretch stretch)
{
  vec3 local = (stretch.start - node_centre(entry)) * node_axes(entry);
  vec3 travel = stretch.travel * node_axes(entry);
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  vec2 parameters = node_parameters(entry);
  float rounding = node_rounding(entry);
  int shape = node_shape(entry);
  vec2 values = vec2(0.0);
  int behind = int(entry_is(entry, ENTRY_CONVEX));
  do {
    values = vec2(values.y, primitive_distance(shape, local - float(behind) * LOOK_BACK * travel, size, parameters, rounding));
  } while (behind-- > 0);
  return vec3(values.y, entry_is(entry, ENTRY_CONVEX) ? (values.y - values.x) / LOOK_BACK : -length(travel), 0.0);
}

// The stretch as the group's members see it: the tangent of the curve that it is warped into.
Stretch stretch_in_group(int entry, Stretch stretch)
{
  if (!is_warped(entry)) {
    return stretch;
  }
  Stretch inner;
  inner.start = enter_group(entry, stretch.start);
  inner.travel = (inner.start - enter_group(entry, stretch.start - LOOK_BACK * stretch.travel)) / LOOK_BACK;
  return inner;
}

// The most that the warped point accelerates, for a point that moves at unit speed.
float warp_curvature(int entry, Stretch stretch)
{
  float radius = node_radius(entry);
  float turn = abs(node_twist(entry)) + abs(node_bend(entry));
  float farthest = max(distance(stretch.start, node_centre(entry)), distance(stretch.start + stretch.travel, node_centre(entry)));
  float holding = farthest > WARP_CORE * radius ? 2.0 / ((1.0 - WARP_CORE) * radius) * node_warp_stretch(entry) : 0.0;
  return holding + turn * (2.0 + turn * min(farthest, radius)) * (1.0 + abs(node_bend(entry)) * radius);
}

vec3 group_bound(int entry, Stretch stretch, vec3 members)
{
  if (!is_deformed(entry)) {
    return members;
  }
  float value = leave_group(entry, stretch.start, members.lower_value);
  float behind = leave_group(entry, stretch.start - LOOK_BACK * stretch.travel, members.lower_value - LOOK_BACK * members.lower_rise);
  float squared = 0.5 * dot(stretch.travel, stretch.travel);
  float sag = members.lower_sag;
  if (is_warped(entry)) {
    sag = (sag + squared * warp_curvature(entry, stretch)) / node_warp_stretch(entry);
  }
  sag += squared * node_noise_height(entry) * node_noise_frequency(entry) * node_noise_frequency(entry) * NOISE_CURVATURE;
  // The secant from behind is off by its share of the sag.
  return vec3(value, (value - behind) / LOOK_BACK - LOOK_BACK * sag, sag);
}

vec3 union_bound(vec3 first, vec3 second, float blend, bool chamfer)
{
  float value = blended_min(first.lower_value, second.lower_value, blend, chamfer).x;
  float end = blended_min(first.lower_value + first.lower_rise, second.lower_value + second.lower_rise, blend, chamfer).x;
  return vec3(value, end - value, max(first.lower_sag, second.lower_sag));
}

vec3 finished_bound(int entry, vec3 operand, float span)
{
  vec4 own = finished(entry, vec4(operand.lower_rise, operand.lower_sag, 1.0, operand.lower_value));
  return own.z > 0.0 ? own.wxy : vec3(own.w, -span, 0.0);  // a shell's inner wall is not convex
}

vec3 joined_bound(int entry, vec3 result, vec3 operand, float span)
{
  operand = finished_bound(entry, operand, span);
  if (entry_is(entry, ENTRY_START)) {
    result = vec3(RS_FAR, 0.0, 0.0);
  }
  if (node_operation(entry) == OPERATION_UNION && node_influence(entry) == 1.0) {
    return union_bound(result, operand, node_blend(entry), node_joint(entry) != JOINT_SMOOTH);
  }
  vec4 joined = combined(entry, result.lower_value, operand.lower_value);
  float kept = node_operation(entry) == OPERATION_UNION ? 0.0 : joined.w;
  return vec3(joined.x, kept * result.lower_rise - (1.0 - kept) * span, result.lower_sag);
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

vec3 field_bound(Cell cell, vec3 origin, vec3 direction, float t, float rest)
{
  Stretch stretch = stretch_of(origin, direction, t, rest);
  vec3 result = vec3(RS_FAR, 0.0, 0.0);
  vec3 outer_bounds[STACK_SIZE];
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
      result = vec3(RS_FAR, 0.0, 0.0);
    }
    if (!opens_group(entry) && entry != ENTRY_NONE) {
      vec3 operand = result;
      if (!closes_group(entry)) {
        operand = shape_bound(shape_of(entry), stretch);
      }
      if (wraps_shape(entry)) {
        operand = finished_bound(shape_of(entry), operand, length(stretch.travel));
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

// The share of the stretch that the bound shows to be clear.
float clear_share(vec3 bound)
{
  float value = max(bound.lower_value, 0.0);
  float root = sqrt(bound.lower_rise * bound.lower_rise + 4.0 * bound.lower_sag * value);
  return bound.lower_value + bound.lower_rise > bound.lower_sag ? 1.0 : 2.0 * value / max(root - bound.lower_rise, 1e-30);
}
