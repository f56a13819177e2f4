// Finds the node under the mouse, or -1 where there is none or a visible wire is near.

#include "viewport/overlays.glsl"

#define REACH 3

uniform ivec2 u_pixel;

out vec4 o_node;

void main()
{
  bool picked = shown_shape_depth(u_pixel) < RS_FAR;
  for (int i = 0; i < (2 * REACH + 1) * (2 * REACH + 1); i++) {
    ivec2 pixel = u_pixel + ivec2(i % (2 * REACH + 1), i / (2 * REACH + 1)) - REACH;
    bool on_shape = shown_shape_depth(pixel) < RS_FAR;
    if (on_shape && overlay_alpha(pixel) > 0.0 && !is_overlay_hidden(pixel)) {
      picked = false;
    }
  }
  o_node = vec4(picked ? float(node_of(pixel_texel(t_surface, u_pixel))) : -1.0);
}
