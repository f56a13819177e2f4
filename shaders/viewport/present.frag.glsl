// Draws the layer into the viewport's overlay buffer, under the wires that are in front of it.

#include "viewport/display.glsl"
#include "viewport/overlays.glsl"

uniform sampler2D t_layer;
uniform sampler2D t_outline;
uniform vec4 u_outline_color;  // transparent for no outline
uniform float u_weight;
uniform vec2 u_lower_rows;  // how many of them have one more sample, and their weight

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float weight = gl_FragCoord.y < u_lower_rows.x ? u_lower_rows.y : u_weight;
  o_color = to_display(weight * texelFetch(t_layer, pixel, 0));
  if (u_outline_color.a > 0.0) {
    vec4 outline = u_outline_color * texelFetch(t_outline, pixel, 0).x;
    o_color = outline + (1.0 - outline.a) * o_color;
  }
  if (is_same(o_color, vec4(0.0))) {
    discard;
    return;
  }
  float overlay = min(overlay_alpha(pixel) / SOLID_ALPHA, 1.0);
  o_color *= overlay > 0.0 && is_overlay_hidden(pixel) ? 1.0 : 1.0 - overlay;
}
