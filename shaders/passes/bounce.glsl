// The rays that leave reflective surfaces.

#include "lib/rays.glsl"

uniform sampler2D t_hits;
uniform sampler2D t_normals;
uniform sampler2D t_mirror;
uniform float u_seed;  // negative for no scatter

out vec4 o_origin;
out vec4 o_direction;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 hit = texelFetch(t_hits, pixel, 0);
  vec4 mirror = texelFetch(t_mirror, pixel, 0);
  o_origin = vec4(0.0);
  o_direction = vec4(0.0, 0.0, 1.0, -1.0);
  if (hit.y == 0.0 || mirror.rgb == vec3(0.0)) {
    return;
  }
  Ray ray = pixel_ray(pixel);
  vec3 normal = normalize(texelFetch(t_normals, pixel, 0).xyz);
  vec3 direction = reflect(ray.direction, normal);
  if (u_seed >= 0.0) {
    vec2 dither = vec2(pixel_noise(gl_FragCoord.xy), pixel_noise(gl_FragCoord.yx + 37.0));
    vec2 random = fract(dither + u_seed * vec2(1.0, 7.0));
    vec2 scatter = turned(vec2(2.0 * mirror.a * mirror.a * sqrt(random.x), 0.0), RS_TAU * random.y);
    vec3 across = any_perpendicular(direction);
    direction = normalize(direction + scatter.x * across + scatter.y * cross(direction, across));
    direction = dot(direction, normal) < 0.0 ? reflect(direction, normal) : direction;
  }
  float footprint = footprint_at(ray, hit.x);
  o_origin = vec4(ray.origin + hit.x * ray.direction + (0.25 * footprint + 2e-6 * abs(hit.x)) * normal, footprint);
  o_direction = vec4(direction, ray.footprint.y);
}
