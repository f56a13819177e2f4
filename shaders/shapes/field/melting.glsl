// Reshapes the copies that core/shapes/melting.py makes of a melting operand.
// `p` is in world units from a point of the floor, with z up.
//
// Each function gives its derivatives too, so that normals take no stencil and rays can look ahead. The compiler drops
// them where they are not used.

#include "shapes/field/program.glsl"

#define DRIP_JITTER 0.12          // of the spacing, on each side
#define DRIP_BEADS 0.25           // the share by which a drip's radius swells and shrinks
#define MELT_WAVE_CURVATURE 0.66  // the largest second derivative of `melt_waves`

// Returns a value from -1 to 1, and its gradient. That is never steeper than WAVE_SLOPE.
vec3 melt_waves(vec2 q)
{
  vec3 along_x = vec3(0.98, -0.82, -0.27);
  vec3 along_y = vec3(0.2, 0.92, -0.76);
  vec3 phases = q.x * along_x + q.y * along_y + vec3(1.7, 0.4, 4.1);
  return vec3(dot(sin(phases), vec3(1.0)), dot(cos(phases), along_x), dot(cos(phases), along_y)) / 3.0;
}

struct MeltWarp {
  vec3 point;  // in the copy
  mat3 jacobian;
};

// A puddle reads its copy in one rippled slice, whatever the height.
MeltWarp warp_melt(int entry, vec3 p)
{
  float frequency = node_melt_frequency(entry);
  vec2 q = p.xy * frequency;
  vec3 x = node_melt_wobble(entry) * melt_waves(q);
  vec3 y = node_melt_wobble(entry) * melt_waves(q.yx + 5.0).xzy;
  vec3 z = node_melt_sag(entry) * melt_waves(MELT_SAG_FREQUENCY * q + 9.0) * vec3(1.0, vec2(MELT_SAG_FREQUENCY));
  float upright = node_melt_part(entry) == MELT_PUDDLE ? 0.0 : 1.0;
  MeltWarp warp;
  warp.point = vec3(p.xy, upright * p.z) + vec3(x.x, y.x, z.x);
  warp.jacobian = mat3(vec3(1.0, 0.0, 0.0) + frequency * vec3(x.y, y.y, z.y),
                       vec3(0.0, 1.0, 0.0) + frequency * vec3(x.z, y.z, z.z),
                       vec3(0.0, 0.0, upright));
  return warp;
}

// Returns the most that the warped point accelerates, for a point that moves level at unit speed.
float melt_curvature(int entry)
{
  vec2 heights = vec2(sqrt(2.0) * node_melt_wobble(entry), MELT_SAG_FREQUENCY * MELT_SAG_FREQUENCY * node_melt_sag(entry));
  return MELT_WAVE_CURVATURE * node_melt_frequency(entry) * node_melt_frequency(entry) * length(heights);
}

// Returns the gradient and the distance of upright, beaded columns, one in each square of a grid.
vec4 drip_columns(int entry, vec3 p)
{
  float spacing = MELT_DRIP_SPACING / node_melt_frequency(entry);
  float radius = node_melt_radius(entry);
  vec2 square = round(p.xy / spacing);
  vec2 within = p.xy - square * spacing;
  // Roberts' low-discrepancy sequence, bent by a square term so that no rows show.
  vec3 chance = fract((dot(square, vec2(7.0, 31.0)) + 5.0 * square.x * square.y) * vec3(0.8191725, 0.6710436, 0.5497005));
  float bead_frequency = 3.5 / spacing;
  float phase = RS_TAU * chance.x + node_melt_phase(entry) + p.z * bead_frequency;
  float own = radius * (0.65 + 0.35 * chance.z);
  vec2 offset = within - (2.0 * chance.xy - 1.0) * DRIP_JITTER * spacing;
  vec4 to_own = vec4(offset / max(length(offset), 1e-20),
                     -own * DRIP_BEADS * bead_frequency * cos(phase),
                     length(offset) - own * (1.0 + DRIP_BEADS * sin(phase)));
  // No column of another square is nearer than this, so the distance does not jump at the border.
  vec2 outwards = abs(within.x) > abs(within.y) ? vec2(sign(within.x), 0.0) : vec2(0.0, sign(within.y));
  vec4 to_others = vec4(-outwards, 0.0, (1.0 - DRIP_JITTER) * spacing - dot(within, outwards) - (1.0 + DRIP_BEADS) * radius);
  return 0.96 * (to_own.w < to_others.w ? to_own : to_others);  // the beads make it a little steeper
}

// A part's distance is convex in that of its copy, and never falls as that rises.
struct Melted {
  float value;
  float per_copy;   // its derivative by the copy's distance
  vec3 gradient;    // with that held
  float per_drips;  // its derivative by the distance to the columns, which alone are not convex
};

// Turns the distance of a part's copy into the part's.
Melted melted(int entry, vec3 p, float copy)
{
  int part = node_melt_part(entry);
  float radius = node_melt_radius(entry);
  float rounding = 1.5 * radius;
  Melted result;
  result.per_copy = 1.0 / node_warp_stretch(entry);
  result.value = (copy - node_melt_offset(entry)) * result.per_copy;
  result.gradient = vec3(0.0);
  result.per_drips = 0.0;
  if (part == MELT_DRIPS) {
    // The blend rounds their tips.
    vec4 columns = drip_columns(entry, p);
    result.per_drips = unit_clamp(0.5 + 0.5 * (columns.w - result.value) / max(rounding, 1e-30));
    result.value = rounded_cut(result.value, columns.w, rounding);
    result.per_copy *= 1.0 - result.per_drips;
    result.gradient = result.per_drips * columns.xyz;
  }
  else if (part == MELT_PUDDLE) {
    // Only the top is rounded, as a liquid's meniscus is.
    vec2 beyond = vec2(result.value, abs(p.z) - 2.0 * radius) + rounding;
    vec2 outwards = normalize(max(beyond, 0.0) + 1e-15 * step(beyond.yx, beyond));
    result.value = dot(beyond, outwards) - rounding;
    result.per_copy *= outwards.x;
    result.gradient.z = outwards.y * sign(p.z);
  }
  else if (part == MELT_WHOLE && -p.z > copy) {
    result.value = -p.z;
    result.per_copy = 0.0;
    result.gradient.z = -1.0;
  }
  return result;
}

// The rest work in the program's space.

vec3 above_floor(int entry, vec3 point)
{
  return (point - node_centre(entry)) * node_axes(entry);
}

vec3 enter_melt(int entry, vec3 point)
{
  if (node_melt_part(entry) == MELT_WHOLE) {
    return point;
  }
  return node_centre(entry) + node_axes(entry) * warp_melt(entry, above_floor(entry, point)).point;
}

// Returns a part's gradient and distance, from those of its copy at the point that `enter_melt` gave it.
vec4 melt_slope(int entry, vec3 point, vec4 copy, bool with_gradient)
{
  vec3 p = above_floor(entry, point);
  Melted part = melted(entry, p, copy.w);
  vec3 gradient = vec3(0.0);
  if (with_gradient) {
    vec3 of_copy = (copy.xyz * node_axes(entry)) * warp_melt(entry, p).jacobian;
    gradient = node_axes(entry) * (part.per_copy * of_copy + part.gradient);
  }
  return vec4(gradient, part.value);
}

// Returns the tangent of the curve that a step from this point is warped into.
vec3 melted_travel(int entry, vec3 point, vec3 travel)
{
  return node_axes(entry) * (warp_melt(entry, above_floor(entry, point)).jacobian * (travel * node_axes(entry)));
}
