// Tabulates each ring's cross-section for native sonar, in two rows: its light, and its pattern's tint with its wake.
// A column's distance from the middle is the root of its phase, so that the sharp crest gets the most.

#include "sonar/section.glsl"

uniform int u_width;

out vec4 o_value;

void main()
{
  ivec2 texel = ivec2(gl_FragCoord.xy);
  int ring = texel.y / 2;
  float root = 2.0 * gl_FragCoord.x / float(u_width) - 1.0;
  Section section = cross_section(ring, root * abs(root) * ring_extent(ring), 0.0);
  o_value = texel.y % 2 == 0 ? section.light : vec4(section.pattern_tint, section.wake);
  // Lookups beyond the ends get these.
  o_value *= float(texel.x > 0 && texel.x < u_width - 1);
}
