// The light from far away, from the pictures that core/environment.py blurs.

#include "lib/common.glsl"

uniform sampler2D t_sky;          // equirectangular
uniform sampler2D t_blurred_sky;  // BLUR_LEVELS pictures above each other; the last is diffuse light
uniform mat3 u_sky_rotation;
uniform vec3 u_sky_tint;

// The four texels round a direction, and the weights of the second of each pair.
#define sky_lookup(image, size, first_row, place, result) \
  { \
    vec2 exact = place * vec2(size) - 0.5; \
    ivec2 low = ivec2(floor(exact)); \
    ivec2 columns = (low.x + ivec2(0, 1) + size.x) % size.x; \
    ivec2 rows = clamp(low.y + ivec2(0, 1), 0, size.y - 1) + first_row; \
    vec2 share = fract(exact); \
    result = mix(mix(texelFetch(image, ivec2(columns.x, rows.x), 0).rgb, \
                     texelFetch(image, ivec2(columns.y, rows.x), 0).rgb, share.x), \
                 mix(texelFetch(image, ivec2(columns.x, rows.y), 0).rgb, \
                     texelFetch(image, ivec2(columns.y, rows.y), 0).rgb, share.x), share.y); \
  }

// Level 0 is sharp, and level BLUR_LEVELS diffuse.
vec3 sky_level(vec2 place, int level)
{
  vec3 color;
  if (level == 0) {
    ivec2 size = textureSize(t_sky, 0);
    sky_lookup(t_sky, size, 0, place, color)
  }
  else {
    ivec2 size = textureSize(t_blurred_sky, 0) / ivec2(1, BLUR_LEVELS);
    sky_lookup(t_blurred_sky, size, (level - 1) * size.y, place, color)
  }
  return color;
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
