// Defines the cross-section of a ring. `phase` counts intervals ahead of the crest.

#include "common/helpers.glsl"

// Returns how near the crest is from its two sides: up the trail, and down the leading edge. `spans` are their lengths.
vec2 crest_nearness(float phase, bool is_pulse, vec2 spans)
{
  vec2 apart = is_pulse ? vec2(-phase, phase) : vec2(1.0 - fract(phase), fract(phase));
  return clamp(1.0 - apart / spans, 0.0, 1.0);
}

vec2 profile_integral(float phase, bool is_pulse, vec2 spans, vec2 powers)
{
  vec2 rise = pow(crest_nearness(phase, is_pulse, spans), powers + 1.0);
  return (vec2(rise.x, -rise.y) + (is_pulse ? 0.0 : floor(phase))) * spans / (powers + 1.0);
}

// Returns the trail and the leading edge, each from 0 to 1, averaged over `width` intervals.
vec2 ring_profile(float phase, bool is_pulse, vec2 spans, float exponent, float width)
{
  vec2 powers = vec2(exponent, 4.0 * exponent);
  float near = is_pulse ? phase : fract(phase);
  // Below this, the average equals the sample, and the difference of integrals would lose its digits.
  if (width * powers.y > 0.02 * spans.y && width > 2e-4 * spans.x) {
    vec2 upper = profile_integral(near + 0.5 * width, is_pulse, spans, powers);
    return (upper - profile_integral(near - 0.5 * width, is_pulse, spans, powers)) / width;
  }
  vec2 sides = pow(crest_nearness(phase, is_pulse, spans), powers);
  return !is_pulse ? sides : phase > 0.0 ? vec2(0.0, sides.y) : vec2(sides.x, 0.0);
}

// Returns 1 from the crest until `held` intervals behind it, falling to 0 at `faded`. Its edges are `width` wide.
float afterglow(float phase, float held, float faded, float width)
{
  float blur = max(width, 1e-6);
  float is_behind = unit_clamp(0.5 - phase / blur);
  return faded > 0.0 ? is_behind * unit_clamp((faded + phase + 0.5 * blur) / (faded - held + blur)) : 0.0;
}
