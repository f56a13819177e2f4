// Draws the layer into the viewport's overlay buffer, under the wires that are in front of it.

#include "lib/display.glsl"
#include "lib/overlays.glsl"

uniform sampler2D t_layer;
uniform sampler2D t_outline;
uniform float u_weight;

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float overlay = min(pixel_texel(t_overlay_alpha, pixel).x / SOLID_ALPHA, 1.0);
  bool hidden = overlay > 0.0 && is_overlay_hidden(pixel);
  vec4 outline = pixel_texel(t_outline, pixel);
  vec4 layer = displayed(u_weight * texelFetch(t_layer, pixel, 0));
  o_color = (outline + (1.0 - outline.a) * layer) * (hidden ? 1.0 : 1.0 - overlay);
}
