// Finds how much of each pixel the line round the selected shapes covers.

#include "shapes/tracing/surface.glsl"

uniform sampler2D t_surface;
uniform float u_width;

out vec4 o_cover;

float selection_at(ivec2 pixel)
{
  return selection_of(pixel_texel(t_surface, pixel));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float around = 0.0;
  for (int i = 0; i < 8; i++) {
    around += selection_at(pixel + ivec2(round(turned(vec2(u_width, 0.0), float(i) * RS_TAU / 8.0))));
  }
  around = mix(around / 8.0, selection_at(pixel), 0.2);
  o_cover = vec4(unit_clamp(3.0 * around) * unit_clamp(3.0 * (1.0 - around)));
}
