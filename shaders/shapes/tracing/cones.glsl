// Finds the cone that holds all the rays of a block of pixels.

#include "shapes/tracing/bounces.glsl"

#define WIDEST_SPREAD 0.3  // a wider cone meets too much to help its rays

struct Cone {
  vec3 origin;
  vec3 travel;  // per unit of depth. A reflection's depth is the distance along it
  vec2 width;   // at one depth, the rays lie within this radius of the axis: a constant, and a share of the depth
  float side;   // as in a ray
  bool exists;
};

Cone camera_cone(vec2 middle, float block)
{
  vec3 corner = vec3(0.5, 0.5, 0.0) * (block - 1.0);
  Cone cone;
  cone.origin = u_ray_origin * vec3(middle, 1.0);
  cone.travel = u_ray_travel * vec3(middle, 1.0);
  cone.width = vec2(length(u_ray_origin * corner), length(u_ray_travel * corner));
  cone.side = 0.0;
  cone.exists = true;
  return cone;
}

// There is none if the rays part too quickly, or if only some of them are inside the shapes.
Cone reflected_cone(ivec2 corner, int block)
{
  vec4 lowest_origin = vec4(RS_FAR);  // and side
  vec4 highest_origin = vec4(-RS_FAR);
  vec3 lowest_direction = vec3(1.0);
  vec3 highest_direction = vec3(-1.0);
  float footprint = 0.0;  // a lone ray's cone needs a width too
  for (int i = 0; i < block * block; i++) {
    ivec2 pixel = min(corner + ivec2(i % block, i / block), textureSize(t_bounce_0, 0) - 1);
    if (has_ray(pixel)) {
      Ray ray = pixel_ray(pixel);
      footprint = ray.footprint.x;
      lowest_origin = min(lowest_origin, vec4(ray.origin, ray.side));
      highest_origin = max(highest_origin, vec4(ray.origin, ray.side));
      lowest_direction = min(lowest_direction, ray.direction);
      highest_direction = max(highest_direction, ray.direction);
    }
  }
  Cone cone;
  cone.origin = 0.5 * (lowest_origin.xyz + highest_origin.xyz);
  cone.travel = 0.5 * (lowest_direction + highest_direction);
  cone.width = vec2(max(distance(cone.origin, highest_origin.xyz), footprint), distance(cone.travel, highest_direction));
  cone.side = lowest_origin.w;
  cone.exists = lowest_origin.w == highest_origin.w && cone.width.y < WIDEST_SPREAD;
  return cone;
}
