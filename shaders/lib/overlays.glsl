// Whether a shape hides the overlay that Blender drew in a pixel. Shapes always cover the floor grid.

#include "lib/window.glsl"

uniform sampler2D t_points;

bool is_overlay_hidden(ivec2 pixel)
{
  vec4 point = pixel_texel(t_points, pixel);
  if ((int(point.w) & POINT_SHAPE) == 0) {
    return false;
  }
  vec3 travel = camera_travel(pixel);
  float shape_depth = dot(point.xyz - camera_origin(pixel), travel) / dot(travel, travel);
  // The soft rim of a wire has no depth of its own, so its neighbours speak for it.
  for (int i = 0; i < 5; i++) {
    ivec2 tap = pixel + (i < 3 ? ivec2(i - 1, 0) : ivec2(0, 2 * i - 7));
    float depth = linear_depth(pixel_texel(t_window_depth, tap).x);
    if (pixel_texel(t_overlay_alpha, tap).x > 100.0 && depth < shape_depth + 2.0 * pixel_width(shape_depth) && !is_on_grid(tap, depth)) {
      return false;
    }
  }
  return true;
}
