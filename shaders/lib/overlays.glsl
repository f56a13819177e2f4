// Whether a shape hides the overlay that Blender drew in a pixel.

#include "lib/camera.glsl"
#include "lib/window.glsl"

uniform sampler2D t_points;
uniform float u_camera_height;

bool is_overlay_hidden(ivec2 pixel)
{
  vec4 point = pixel_texel(t_points, pixel);
  if ((int(point.w) & POINT_SHAPE) == 0) {
    return false;
  }
  vec3 travel = camera_travel(pixel);
  float shape_depth = dot(point.xyz - camera_origin(pixel), travel) / dot(travel, travel);
  float width = length(u_ray_origin[1]) + length(u_ray_travel[1]) * shape_depth;
  // The soft rim of a wire has no depth of its own, so its neighbours speak for it.
  for (int i = 0; i < 5; i++) {
    ivec2 tap = pixel + (i < 3 ? ivec2(i - 1, 0) : ivec2(0, 2 * i - 7));
    float depth = linear_depth(pixel_texel(t_window_depth, tap).x);
    // The floor grid lies at height 0, give or take its depth bias. Shapes cover it.
    bool is_grid = abs(camera_point(tap, depth).z + u_camera_height) < 12.0 * width;
    if (pixel_texel(t_overlay_alpha, tap).x > 100.0 && depth < shape_depth + 2.0 * width && !is_grid) {
      return false;
    }
  }
  return true;
}
