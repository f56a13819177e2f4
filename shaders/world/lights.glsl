// Reads the lamps of core/world/lighting.py, and computes a surface's response to them.

#include "common/helpers.glsl"

uniform sampler2D t_lights;
uniform ivec2 u_lamps;  // the first of this draw's batch, and the one after its last

struct Incoming {
  vec3 direction;
  vec3 irradiance;
  float range;
  float spread;  // tangent of half the angle that the lamp fills
  int first_map;
  int flags;
};

vec4 lamp_texel(int lamp, int slot)
{
  return table_texel(t_lights, lamp * LAMP_TEXELS + slot);
}

Incoming incoming_light(int lamp, vec3 point)
{
  Incoming light;
  light.first_map = lamp_first_map(lamp);
  light.flags = lamp_flags(lamp);
  light.direction = lamp_place(lamp);
  light.irradiance = lamp_power(lamp);
  light.range = RS_FAR;
  light.spread = lamp_radius(lamp);
  if (!lamp_is_sun(lamp)) {
    light.range = max(distance(lamp_place(lamp), point), 1e-9);
    light.direction = (lamp_place(lamp) - point) / light.range;
    light.spread /= light.range;
    float facing = -dot(light.direction, lamp_axis(lamp));
    vec2 cone = lamp_cone(lamp);
    float shape = lamp_area(lamp) > 0.0 ? max(facing, 0.0) : soft_step(cone.x, cone.y, facing);
    light.irradiance *= shape / (light.range * light.range + lamp_area(lamp) / RS_PI);
  }
  return light;
}

vec3 lambert(vec3 normal, Incoming light)
{
  return light.irradiance * max(dot(normal, light.direction), 0.0) / RS_PI;
}

vec3 fresnel(vec3 head_on, float cosine)
{
  return mix(head_on, vec3(1.0), pow(1.0 - unit_clamp(cosine), 5.0));  // Schlick's approximation
}

// Returns the GGX lobe times the cosine. A lamp's size widens it.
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
