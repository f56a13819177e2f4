// A pixel's ray: the camera's, or after a bounce the one that passes/bounce.glsl stored.

#include "lib/camera.glsl"

uniform sampler2D t_ray_origins;     // and the pixel's footprint there
uniform sampler2D t_ray_directions;  // and the footprint's growth, or a negative where there is no ray
uniform bool u_bounced;

struct Ray {
  vec3 origin;
  vec3 direction;
  vec2 footprint;  // a pixel's width at the origin, and its growth per unit of distance
  float per_depth;
  bool exists;
};

Ray pixel_ray(ivec2 pixel)
{
  Ray ray;
  if (u_bounced) {
    vec4 origin = texelFetch(t_ray_origins, pixel, 0);
    vec4 direction = texelFetch(t_ray_directions, pixel, 0);
    ray.origin = origin.xyz;
    ray.direction = direction.xyz;
    ray.footprint = vec2(origin.w, direction.w);
    ray.per_depth = 1.0;
    ray.exists = direction.w >= 0.0;
    return ray;
  }
  vec3 travel = camera_travel(pixel);
  ray.per_depth = length(travel);
  ray.origin = camera_origin(pixel);
  ray.direction = travel / ray.per_depth;
  ray.footprint = vec2(length(u_ray_origin[1]), length(u_ray_travel[1]) / (ray.per_depth * ray.per_depth));
  ray.exists = true;
  return ray;
}

float footprint_at(Ray ray, float t)
{
  return ray.footprint.x + ray.footprint.y * abs(t);
}
