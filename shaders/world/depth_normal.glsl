// Finds a mesh's normal, from its depth alone.

#include "common/camera.glsl"

uniform sampler2D t_depth;

// Returns the step to a neighbour's point, on whichever side stays on the same surface.
vec3 depth_step(ivec2 pixel, float depth, ivec2 along)
{
  ivec2 last = textureSize(t_depth, 0) - 1;
  ivec2 after = min(pixel + along, last);
  ivec2 before = max(pixel - along, ivec2(0));
  float ahead = is_same(after, pixel) ? RS_FAR : texelFetch(t_depth, after, 0).x;
  float behind = is_same(before, pixel) ? RS_FAR : texelFetch(t_depth, before, 0).x;
  bool goes_ahead = abs(ahead - depth) < abs(behind - depth);
  float other = goes_ahead ? ahead : behind;
  vec3 span = camera_point(goes_ahead ? after : before, other < RS_FAR ? other : depth) - camera_point(pixel, depth);
  return span / max(length(span), 1e-20);
}

// Returns the normal, which faces the camera. `spacing` is in pixels.
vec3 depth_normal(ivec2 pixel, float depth, int spacing)
{
  vec3 normal = cross(depth_step(pixel, depth, ivec2(spacing, 0)), depth_step(pixel, depth, ivec2(0, spacing)));
  vec3 travel = camera_travel(pixel);
  return dot(normal, normal) < 1e-12 ? -normalize(travel) : normalize(dot(normal, travel) > 0.0 ? -normal : normal);
}
