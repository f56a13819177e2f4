// The cross-section of a ring. `phase` counts intervals ahead of the crest.

#include "common/helpers.glsl"

// How near the crest is from its two sides: up the trail, and down the leading edge.
vec2 crest_nearness(float phase, bool is_pulse)
{
  return is_pulse ? clamp(vec2(1.0 + phase, 1.0 - phase), 0.0, 1.0) : vec2(fract(phase), 1.0 - fract(phase));
}

vec2 profile_integral(float phase, bool is_pulse, vec2 powers)
{
  vec2 rise = pow(crest_nearness(phase, is_pulse), powers + 1.0);
  return (vec2(rise.x, -rise.y) + (is_pulse ? 0.0 : floor(phase))) / (powers + 1.0);
}

// The trail and the leading edge, each from 0 to 1, averaged over `width` intervals.
vec2 ring_profile(float phase, bool is_pulse, float exponent, float width)
{
  vec2 powers = vec2(exponent, 4.0 * exponent);
  float near = is_pulse ? phase : fract(phase);
  // Below this, the average equals the sample, and the difference of integrals would lose its digits.
  if (width * powers.y > 0.02 && width > 2e-4) {
    vec2 upper = profile_integral(near + 0.5 * width, is_pulse, powers);
    return (upper - profile_integral(near - 0.5 * width, is_pulse, powers)) / width;
  }
  vec2 sides = pow(crest_nearness(phase, is_pulse), powers);
  return !is_pulse ? sides : phase > 0.0 ? vec2(0.0, sides.y) : vec2(sides.x, 0.0);
}

// 1 from a pulse's crest until `held` intervals behind it, falling to 0 at `faded`. Its edges are `width` wide.
float afterglow(float phase, float held, float faded, float width)
{
  float blur = max(width, 1e-6);
  float is_behind = unit_clamp(0.5 - phase / blur);
  return faded > 0.0 ? is_behind * unit_clamp((faded + phase + 0.5 * blur) / (faded - held + blur)) : 0.0;
}
