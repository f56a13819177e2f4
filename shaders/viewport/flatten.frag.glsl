// Mixes the layer over a finished picture of the viewport, as the window would.

#include "viewport/display.glsl"

uniform sampler2D t_background;  // sRGB
uniform sampler2D t_layer;
uniform float u_weight;

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 background = texelFetch(t_background, pixel, 0);
  vec4 layer = clamp(to_display(u_weight * pixel_texel(t_layer, pixel)), 0.0, 1.0);
  vec4 mixed = layer + (1.0 - layer.a) * vec4(decoded_srgb(background.rgb), background.a);
  vec3 curved = 1.055 * pow(mixed.rgb, vec3(1.0 / 2.4)) - 0.055;
  o_color = vec4(mix(12.92 * mixed.rgb, curved, step(0.0031308, mixed.rgb)), mixed.a);
}
