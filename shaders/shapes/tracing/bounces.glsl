// Rebuilds a pixel's ray after some bounces. It is rebuilt from the surfaces that it met, which takes less memory than
// storing it.

#include "common/camera.glsl"
#include "shapes/tracing/surface.glsl"

// The camera's own rays have a variant with no bounces and no meshes, which is quicker to compile and to run.
#ifdef CAMERA_RAYS
#define IS_REFLECTED false
#else
#define IS_REFLECTED true
#endif

uniform sampler2D t_bounce_0;
uniform sampler2D t_bounce_1;
uniform sampler2D t_bounce_2;
uniform sampler2D t_bounce_3;
uniform int u_bounces;
uniform float u_seed;  // negative for no scatter

// Each pixel of a 3 x 3 block takes one point of a spiral, so that reflect.frag.glsl can average the grain away.
vec3 scattered(vec3 direction, float roughness, ivec2 pixel)
{
  float place = float(pixel.x % 3 + 3 * (pixel.y % 3));
  float radius = 2.0 * roughness * roughness * sqrt((place + fract(7.0 * u_seed)) / 9.0);
  vec2 offset = turned(vec2(radius, 0.0), GOLDEN_ANGLE * place + RS_TAU * u_seed);
  vec3 across = any_perpendicular(direction);
  return normalize(direction + offset.x * across + offset.y * cross(direction, across));
}

Ray bounced(Ray ray, vec4 surface, ivec2 pixel)
{
  vec3 normal = normal_of(surface);
  float side = side_of(surface);
  vec3 direction = reflect(ray.direction, normal);
  if (onwards_of(surface) == RAY_REFRACTS) {
    vec3 through = refract(ray.direction, normal, pow(ior_of(surface), -side));
    if (!is_same(through, vec3(0.0))) {
      direction = through;
      normal = -normal;
      side = -side;
    }
  }
  else if (u_seed >= 0.0) {
    direction = scattered(direction, roughness_of(surface), pixel);
  }
  direction = dot(direction, normal) < 0.0 ? reflect(direction, normal) : direction;
  float footprint = footprint_at(ray, surface.x);
  Ray next;
  // It must start clear of the surface. As far as it can, it gets there along its own line, which shifts no reflection.
  float clearance = 0.25 * footprint + 2e-6 * abs(surface.x);
  float rise = dot(direction, normal);
  float along = clearance / max(rise, 0.5);
  next.origin = ray.origin + surface.x * ray.direction + along * direction + (clearance - along * rise) * normal;
  next.direction = direction;
  next.footprint = vec2(footprint, ray.footprint.y);
  next.per_depth = 1.0;
  next.side = side;
  next.roughness = max(ray.roughness, roughness_of(surface));
  return next;
}

vec4 bounce_surface(int bounce, ivec2 pixel)
{
  return bounce == 0 ? texelFetch(t_bounce_0, pixel, 0) :
         bounce == 1 ? texelFetch(t_bounce_1, pixel, 0) :
         bounce == 2 ? texelFetch(t_bounce_2, pixel, 0) :
                       texelFetch(t_bounce_3, pixel, 0);
}

// Says whether a pixel still has a ray, without rebuilding it.
bool has_ray(ivec2 pixel)
{
  return !IS_REFLECTED || u_bounces == 0 || onwards_of(bounce_surface(u_bounces - 1, pixel)) != RAY_ENDS;
}

Ray pixel_ray(ivec2 pixel)
{
  Ray ray = camera_ray(pixel);
  for (int bounce = 0; IS_REFLECTED && bounce < u_bounces; bounce++) {
    ray = bounced(ray, bounce_surface(bounce, pixel), pixel);
  }
  return ray;
}
