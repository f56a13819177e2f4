// All of a ring's look that depends only on the distance from its crest. output/ring_nodes/light.py is its twin.

#include "sonar/profile.glsl"
#include "sonar/rings.glsl"

struct Section {
  vec4 light;  // premultiplied
  vec3 pattern_tint;
  float wake;  // how much it reveals
};

#ifdef RICH_LOOKS
uniform sampler2D t_ramps;
#endif

// `crest` is 1 on the crest, and 0 at the end of the trail.
vec3 ring_tint(int ring, float crest)
{
#ifdef RICH_LOOKS
  if (ring_ramp(ring) > 0) {
    // The root spreads the ramp over the part of the trail that is bright enough to see.
    float place = (1.0 - sqrt(crest)) * float(RAMP_STEPS - 1);
    int first = (ring_ramp(ring) - 1) * RAMP_STEPS + min(int(place), RAMP_STEPS - 2);
    float share = place - float(min(int(place), RAMP_STEPS - 2));
    return ring_color(ring) * mix(table_texel(t_ramps, first), table_texel(t_ramps, first + 1), share).rgb;
  }
#endif
  return mix(ring_trail_color(ring), ring_color(ring), crest);
}

// `phase` counts intervals ahead of the crest, and the result is averaged over `width` of them.
Section cross_section(int ring, float phase, float width)
{
  bool is_pulse = ring_is_pulse(ring);
  vec3 spans = ring_spans(ring);
  vec2 sides = ring_profile(phase, is_pulse, spans.xy, ring_exponent(ring), width);
  float held = afterglow(is_pulse ? phase : fract(phase) - 1.0, ring_held(ring), ring_faded(ring), width);
  vec2 lit = vec2(max(sides.x, held), sides.y);
  float crest = unit_clamp((sides.x * sides.x + sides.y) / max(lit.x + lit.y, 1e-9));
  float lingering = max(ring_profile(phase, is_pulse, spans.zy, 1.5, width).x, held);

  Section section;
  section.light = vec4(ring_tint(ring, crest), 1.0) * crest_cover(ring, lit);
  section.wake = min(ring_strength(ring), 1.0) * unit_clamp(lingering + sides.y);
  section.pattern_tint = ring_tint(ring, section.wake * section.wake * section.wake);
  return section;
}
