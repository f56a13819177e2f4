// The node under the mouse, or -1 where there is none or a visible wire is near.

#include "lib/overlays.glsl"

#define REACH 3

uniform sampler2D t_normals;
uniform ivec2 u_pixel;

out vec4 o_node;

void main()
{
  bool picked = (int(pixel_texel(t_points, u_pixel).w) & POINT_SHAPE) != 0;
  for (int i = 0; i < (2 * REACH + 1) * (2 * REACH + 1); i++) {
    ivec2 pixel = u_pixel + ivec2(i % (2 * REACH + 1), i / (2 * REACH + 1)) - REACH;
    bool on_shape = (int(pixel_texel(t_points, pixel).w) & POINT_SHAPE) != 0;
    if (on_shape && pixel_texel(t_overlay_alpha, pixel).x > 0.0 && !is_overlay_hidden(pixel)) {
      picked = false;
    }
  }
  o_node = vec4(picked ? pixel_texel(t_normals, u_pixel).w : -1.0);
}
