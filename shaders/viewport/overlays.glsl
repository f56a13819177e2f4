// Says whether a shape hides the overlay that Blender drew in a pixel. Shapes always cover the floor grid.

#include "world/nearest.glsl"
#include "viewport/framebuffer.glsl"

bool is_overlay_hidden(ivec2 pixel)
{
  float shape_depth = shown_shape_depth(pixel);
  if (shape_depth == RS_FAR) {
    return false;
  }
  // The soft rim of a wire has no depth of its own, so its neighbours are tested too.
  for (int i = 0; i < 5; i++) {
    ivec2 tap = pixel + (i < 3 ? ivec2(i - 1, 0) : ivec2(0, 2 * i - 7));
    float depth = linear_depth(pixel_texel(t_window_depth, tap).x);
    bool is_nearer = depth < shape_depth + 2.0 * pixel_width(shape_depth);
    if (overlay_alpha(tap) > 100.0 && is_nearer && !is_on_grid(tap, depth)) {
      return false;
    }
  }
  return true;
}
