// Puts what the reflected rays hit in place of the reflection that lighting assumed.

#include "lib/common.glsl"

uniform sampler2D t_color;
uniform sampler2D t_mirror;
uniform sampler2D t_assumed;
uniform sampler2D t_reflected;

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 reflected = pixel_texel(t_reflected, pixel);
  o_color = texelFetch(t_color, pixel, 0);
  if (reflected.a > 0.0) {
    o_color.rgb += texelFetch(t_mirror, pixel, 0).rgb * (reflected.rgb - texelFetch(t_assumed, pixel, 0).rgb);
  }
}
