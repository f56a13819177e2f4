// Defines what a group does to the point on the way in, and to the distance on the way out.
// core/shapes/bounds.py works out the Lipschitz bounds that go with these.

#include "shapes/field/joints.glsl"
#include "shapes/field/modifiers.glsl"
#ifdef LATTICES
#include "shapes/field/lattices.glsl"
#endif
#ifdef MELTS
#include "shapes/field/melting.glsl"
#endif

// Without these features the answers are constants, and the compiler drops the code behind them.
#ifdef GROUPS
#define opens_group(entry) entry_is(entry, ENTRY_OPEN)
#define closes_group(entry) entry_is(entry, ENTRY_CLOSE)
#else
#define opens_group(entry) false
#define closes_group(entry) false
#endif
#ifdef DEFORMATIONS
#define wraps_shape(entry) entry_is(entry, ENTRY_WRAPS)
#define is_warped(entry) (node_radius(entry) > 0.0)
#define is_displaced(entry) (displacement_height(entry) > 0.0)
#else
#define wraps_shape(entry) false
#define is_warped(entry) false
#define is_displaced(entry) false
#endif
#ifdef RARE_MODIFIERS
#define is_folded(entry) (node_folds(entry) != 0)
#define undo_warps(entry, p) ALL_WARPS(entry, p)
#define add_displacements(result, entry, p) ALL_DISPLACEMENTS(result, entry, p)
#define displacement_height(entry) ALL_DISPLACEMENT_HEIGHT(entry)
#else
#define is_folded(entry) false
#define undo_warps(entry, p) COMMON_WARPS(entry, p)
#define add_displacements(result, entry, p) COMMON_DISPLACEMENTS(result, entry, p)
#define displacement_height(entry) COMMON_DISPLACEMENT_HEIGHT(entry)
#endif
#define is_deformed(entry) (may_deform(entry) && (is_warped(entry) || is_displaced(entry) || is_folded(entry)))

// Folds space, or undoes the warps. No group does both.
vec3 enter_group(int entry, vec3 point)
{
  if (!may_deform(entry)) {
    return point;
  }
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    return enter_melt(entry, point);
  }
#endif
#ifdef LATTICES
  point -= node_endless_axes(entry) != 0 ? period_shift(entry, point) : vec3(0.0);
#endif
  if (!is_warped(entry) && !is_folded(entry)) {
    return point;
  }
  mat3 axes = node_axes(entry);
  vec3 p = (point - node_centre(entry)) * axes;
  if (is_folded(entry)) {
    int folds = node_folds(entry);
    return point - 2.0 * (axes * (min(p, 0.0) * vec3(ivec3(folds, folds >> 1, folds >> 2) & 1)));
  }
#ifdef NO_MODIFIERS
#else
  p *= soft_clamp_radius(node_radius(entry), length(p)) / max(length(p), 1e-20);
  undo_warps(entry, p)
#endif
  return node_centre(entry) + axes * p;
}

// Turns the members' distance into the group's.
float leave_group(int entry, vec3 point, float value)
{
  vec3 offset = point - node_centre(entry);
  vec3 p = offset * node_axes(entry);
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    return melt_slope(entry, point, vec4(value), false).w;
  }
#endif
  float result = value;
  if (is_warped(entry)) {
    float beyond = length(offset) - soft_clamp_radius(node_radius(entry), length(offset));
    result /= node_warp_stretch(entry);
    result = beyond > 0.0 ? length(vec2(result, beyond)) : result;
  }
#ifdef NO_MODIFIERS
#else
#ifdef DEFORMATIONS
  add_displacements(result, entry, p)
#endif
#endif
  return result;
}

// Returns the group's gradient and distance, from those of its members at the point that `enter_group` gave them.
// The members are taken as flat over the stencil, so that they need not run again.
vec4 group_slope(int entry, vec3 point, vec4 members, float width)
{
#ifdef MELTS
  if (node_melt_part(entry) != 0) {
    return melt_slope(entry, point, members, width > 0.0);
  }
#endif
  if (!is_deformed(entry)) {
    return members;
  }
  if (width == 0.0) {
    return vec4(0.0, 0.0, 0.0, leave_group(entry, point, members.w));
  }
  float stencil = max(width, 2e-4 * (length(point) + distance(point, node_centre(entry))));
  vec4 values = vec4(0.0);
  float at_centre = 0.0;
  for (int tap = 3; tap >= 0; tap--) {
    vec3 p = point + stencil_offset(tap, stencil);
    float along = dot(members.xyz, enter_group(entry, p));
    at_centre = tap == 3 ? along : at_centre;
    values = vec4(leave_group(entry, p, members.w + (along - at_centre)), values.xyz);
  }
  return vec4((values.xyz - values.w) / stencil, values.w);
}

// Returns the entry that holds the shape itself.
int shape_of(int entry)
{
  return wraps_shape(entry) ? entry + (1 << ENTRY_SHIFT) - ENTRY_WRAPS : entry;
}
