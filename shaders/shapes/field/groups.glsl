// What a group does to the point on the way in, and to the distance on the way out.
// core/shapes/bounds.py works out the Lipschitz bounds that go with these.

#include "shapes/field/joints.glsl"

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
#define has_noise(entry) (node_noise_height(entry) > 0.0)
#else
#define wraps_shape(entry) false
#define is_warped(entry) false
#define has_noise(entry) false
#endif
#ifdef FOLDS_AND_TAPERS
#define is_folded(entry) (node_folds(entry) != 0)
#define is_tapered(entry) (node_taper(entry) != 0.0)
#else
#define is_folded(entry) false
#define is_tapered(entry) false
#endif
#define is_deformed(entry) (is_warped(entry) || has_noise(entry) || is_folded(entry))

// Beyond a sphere, bends and twists grow too steep. So a point's distance from the centre is eased towards its
// radius, with no kink that would crease a blend. The operand lies in the part that is left as it is.
float soft_clamp_radius(float radius, float away)
{
  float room = (1.0 - WARP_CORE) * radius;
  float excess = max(away - WARP_CORE * radius, 0.0);
  return min(away, WARP_CORE * radius) + room * excess / (room + excess);
}

vec2 untapered(int entry, vec3 p)
{
  float taper = node_taper(entry);
  vec2 across = p.xy / (1.0 - abs(taper) * unit_clamp(0.5 + sign(taper) * p.z / node_taper_length(entry)));
  return across * soft_clamp_radius(node_radius(entry), length(across)) / max(length(across), 1e-20);
}

// Folds space, or undoes the bend, the twist and the taper. No group does both.
vec3 enter_group(int entry, vec3 point)
{
  if (!is_warped(entry) && !is_folded(entry)) {
    return point;
  }
  mat3 axes = node_axes(entry);
  vec3 p = (point - node_centre(entry)) * axes;
  if (is_folded(entry)) {
    int folds = node_folds(entry);
    return point - 2.0 * (axes * (min(p, 0.0) * vec3(ivec3(folds, folds >> 1, folds >> 2) & 1)));
  }
  p *= soft_clamp_radius(node_radius(entry), length(p)) / max(length(p), 1e-20);
  if (node_bend(entry) != 0.0) {
    p.xz = turned(p.xz, node_bend(entry) * p.z);
  }
  if (node_twist(entry) != 0.0) {
    p.xy = turned(p.xy, -node_twist(entry) * p.z);
  }
  if (is_tapered(entry)) {
    p.xy = untapered(entry, p);
  }
  return node_centre(entry) + axes * p;
}

// From -1 to 1.
float surface_noise(vec3 p)
{
  mat3 tumble = mat3(vec3(0.0, 0.8, 0.6), vec3(-0.8, 0.36, -0.48), vec3(-0.6, -0.48, 0.64));
  vec3 frequencies = NOISE_FREQUENCIES;
  vec3 first = tumble * p + 1.3;
  vec3 second = tumble * first;
  vec3 third = tumble * second;
  vec3 octaves = vec3(gyroid(first * frequencies.x), gyroid(second * frequencies.y), gyroid(third * frequencies.z));
  return dot(octaves, NOISE_AMPLITUDES);
}

float leave_group(int entry, vec3 point, float value)
{
  vec3 offset = point - node_centre(entry);
  float result = value;
  if (is_warped(entry)) {
    float beyond = length(offset) - soft_clamp_radius(node_radius(entry), length(offset));
    result /= node_warp_stretch(entry);
    result = beyond > 0.0 ? length(vec2(result, beyond)) : result;
  }
  if (has_noise(entry)) {
    result += node_noise_height(entry) * surface_noise(offset * node_axes(entry) * node_noise_frequency(entry));
  }
  return result;
}

// The group's gradient and distance, from those of its members at the point that `enter_group` gave them.
// The members are taken as flat over the stencil, so that they need not run again.
vec4 group_slope(int entry, vec3 point, vec4 members, float width)
{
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

// The entry that holds the shape itself.
int shape_of(int entry)
{
  return wraps_shape(entry) ? entry + (1 << ENTRY_SHIFT) : entry;
}
