// A line round the selected shapes, like the one round Blender's selected meshes.

#include "lib/common.glsl"

uniform sampler2D t_hits;
uniform sampler2D t_finishes;
uniform vec4 u_color;
uniform float u_width;

out vec4 o_color;

float selection_at(ivec2 pixel)
{
  return pixel_texel(t_hits, pixel).y != 0.0 ? step(0.5, pixel_texel(t_finishes, pixel).w) : 0.0;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float around = 0.0;
  for (int i = 0; i < 8; i++) {
    around += selection_at(pixel + ivec2(round(turned(vec2(u_width, 0.0), float(i) * RS_TAU / 8.0))));
  }
  around = mix(around / 8.0, selection_at(pixel), 0.2);
  float cover = unit_clamp(3.0 * around) * unit_clamp(3.0 * (1.0 - around));
  o_color = u_color * cover;
}
