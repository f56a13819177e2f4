// The camera's rays. Positions are relative to the camera, with the world's axes.

#include "lib/common.glsl"

uniform mat3 u_ray_origin;  // from (x, y, 1) in pixels
uniform mat3 u_ray_travel;  // per unit of depth

vec3 camera_origin(ivec2 pixel)
{
  return u_ray_origin * vec3(vec2(pixel) + 0.5, 1.0);
}

vec3 camera_travel(ivec2 pixel)
{
  return u_ray_travel * vec3(vec2(pixel) + 0.5, 1.0);
}

vec3 camera_point(ivec2 pixel, float depth)
{
  return camera_origin(pixel) + depth * camera_travel(pixel);
}
