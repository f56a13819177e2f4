// Reads what the viewport held before this add-on drew: its depth buffer, and the alpha of its overlays.

#include "common/camera.glsl"

#define SOLID_ALPHA 250.0  // solid overlays fall just short of 255

uniform sampler2D t_window_depth;
uniform sampler2D t_overlays;  // the four bytes of each pixel, as the bits of one float
uniform float u_camera_height;
uniform vec3 u_unproject;  // the projection's depth scale and offset, and 1 in perspective

// Returns the overlay's alpha, from 0 to 255.
float overlay_alpha(ivec2 pixel)
{
  return float(floatBitsToUint(pixel_texel(t_overlays, pixel).x) >> 24u);
}

float linear_depth(float window_depth)
{
  float z = 2.0 * window_depth - 1.0;
  return window_depth >= 1.0  ? RS_FAR :
         u_unproject.z > 0.0 ? u_unproject.y / (z + u_unproject.x) :
                               (u_unproject.y - z) / u_unproject.x;
}

// Says whether a depth lies where the floor grid is drawn: at height 0, give or take its depth bias.
bool is_on_grid(ivec2 pixel, float depth)
{
  return depth < RS_FAR && abs(camera_point(pixel, depth).z + u_camera_height) < 12.0 * pixel_width(depth);
}
