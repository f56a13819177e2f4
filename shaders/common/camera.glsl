// Defines the camera's rays. Positions are relative to the camera, with the world's axes.

#include "common/helpers.glsl"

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

float pixel_width(float depth)
{
  return length(u_ray_origin[1]) + length(u_ray_travel[1]) * depth;
}

struct Ray {
  vec3 origin;
  vec3 direction;
  vec2 footprint;  // a pixel's width at the origin, and its growth per unit of distance
  float per_depth;
  float side;  // 1 outside the shapes, -1 inside, 0 where that is not known
  float roughness;  // of the roughest surface that has scattered it
};

Ray camera_ray(ivec2 pixel)
{
  vec3 travel = camera_travel(pixel);
  Ray ray;
  ray.per_depth = length(travel);
  ray.origin = camera_origin(pixel);
  ray.direction = travel / ray.per_depth;
  ray.footprint = vec2(length(u_ray_origin[1]), length(u_ray_travel[1]) / (ray.per_depth * ray.per_depth));
  ray.side = 0.0;
  ray.roughness = 0.0;
  return ray;
}

float footprint_at(Ray ray, float t)
{
  return ray.footprint.x + ray.footprint.y * abs(t);
}
