// The lamps of core/lighting.py, and how a surface answers them.
//
// Texels:  0  position, or a sun's direction; is a sun   2  axis, first distance map
//          1  power, radius                              3  spot's outer and inner cosine, area, flags

#include "lib/common.glsl"

uniform sampler2D t_lights;
uniform int u_light_count;

struct Incoming {
  vec3 direction;
  vec3 irradiance;
  float range;
  float spread;  // tangent of half the angle that the lamp fills
  int first_map;
  int flags;
};

Incoming incoming_light(int index, vec3 point)
{
  vec4 place = table_texel(t_lights, 4 * index);
  vec4 power = table_texel(t_lights, 4 * index + 1);
  vec4 axis = table_texel(t_lights, 4 * index + 2);
  vec4 beam = table_texel(t_lights, 4 * index + 3);
  Incoming light;
  light.first_map = int(axis.w);
  light.flags = int(beam.w);
  light.direction = place.xyz;
  light.irradiance = power.rgb;
  light.range = RS_FAR;
  light.spread = power.w;
  if (place.w == 0.0) {
    light.range = max(distance(place.xyz, point), 1e-9);
    light.direction = (place.xyz - point) / light.range;
    light.spread = power.w / light.range;
    float facing = -dot(light.direction, axis.xyz);
    float shape = beam.z > 0.0 ? max(facing, 0.0) : soft_step(beam.x, beam.y, facing);
    light.irradiance *= shape / (light.range * light.range + beam.z / RS_PI);
  }
  return light;
}

vec3 fresnel(vec3 head_on, float cosine)
{
  return mix(head_on, vec3(1.0), pow(1.0 - unit_clamp(cosine), 5.0));  // Schlick's approximation
}

// The GGX lobe times the cosine. A lamp's size widens it.
vec3 highlight(vec3 normal, vec3 to_eye, Incoming light, vec3 head_on, float roughness)
{
  vec3 between = normalize(to_eye + light.direction);
  float alpha = min(length(vec2(roughness * roughness, 0.4 * light.spread)) + 0.004, 1.0);
  float lit = max(dot(normal, light.direction), 0.0);
  float seen = max(dot(normal, to_eye), 1e-3);
  float aligned = max(dot(normal, between), 0.0);
  float facets = alpha / (aligned * aligned * (alpha * alpha - 1.0) + 1.0);
  float masking = 0.5 / mix(2.0 * lit * seen, lit + seen, alpha);
  return fresnel(head_on, dot(to_eye, between)) * (facets * facets / RS_PI * masking * lit);
}
