// Looks up the light from far away, from the pictures that core/world/environment.py blurs.

#include "common/helpers.glsl"

uniform sampler2D t_sky;  // equirectangular pictures: the sharp one, and above it BLUR_LEVELS ever more blurred ones
uniform ivec2 u_sharp_sky_size;
uniform ivec2 u_blurred_sky_size;
uniform mat3 u_sky_rotation;
uniform vec3 u_sky_tint;

// Level 0 is sharp, and level BLUR_LEVELS diffuse.
vec3 sky_level(vec2 place, int level)
{
  ivec2 size = level == 0 ? u_sharp_sky_size : u_blurred_sky_size;
  vec2 exact = place * vec2(size) - 0.5;
  ivec2 low = ivec2(floor(exact));
  ivec2 columns = ivec2(low.x < 0 ? size.x - 1 : low.x, low.x + 1 < size.x ? low.x + 1 : 0);
  ivec2 rows = clamp(low.y + ivec2(0, 1), 0, size.y - 1) + (level == 0 ? 0 : u_sharp_sky_size.y + (level - 1) * size.y);
  vec2 share = fract(exact);
  return mix(mix(texelFetch(t_sky, ivec2(columns.x, rows.x), 0).rgb,
                 texelFetch(t_sky, ivec2(columns.y, rows.x), 0).rgb, share.x),
             mix(texelFetch(t_sky, ivec2(columns.x, rows.y), 0).rgb,
                 texelFetch(t_sky, ivec2(columns.y, rows.y), 0).rgb, share.x), share.y);
}

vec2 sky_place(vec3 direction)
{
  vec3 d = u_sky_rotation * direction;
  return vec2(0.5 - bearing(d.xy) / RS_TAU, 0.5 + asin(clamp(d.z, -1.0, 1.0)) / RS_PI);
}

vec3 sky_reflection(vec3 direction, float roughness)
{
  vec2 place = sky_place(direction);
  float level = min(roughness, 0.999) * float(BLUR_LEVELS);
  return u_sky_tint * mix(sky_level(place, int(level)), sky_level(place, int(level) + 1), fract(level));
}

vec3 sky_diffuse(vec3 normal)
{
  return u_sky_tint * sky_level(sky_place(normal), BLUR_LEVELS);
}
