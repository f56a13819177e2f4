// Defines the table of rings: one for each continuous emitter, and for each pulse in flight.
// core/sonar/rings.py names its fields.

#include "common/helpers.glsl"

uniform sampler2D t_rings;

vec4 ring_texel(int ring, int slot)
{
  return table_texel(t_rings, ring * RING_TEXELS + slot);
}

// Returns an offset from the ring's origin, in its emitter's axes.
vec3 emitter_offset(int ring, vec3 offset)
{
  vec3 x = ring_axis_x(ring);
  vec3 z = ring_axis_z(ring);
  return vec3(dot(offset, x), dot(offset, cross(z, x)), dot(offset, z));
}

// Returns the part of an offset that the wave must travel. Its length never changes faster than the offset.
vec3 wave_offset(int ring, vec3 offset)
{
  return emitter_offset(ring, offset) * ring_spread(ring);
}

// Says whether the ring shows anywhere between two phases.
bool has_crest_within(int ring, vec2 phases)
{
  vec2 crests = phases + vec2(-ring_ahead(ring), ring_behind(ring));
  return ring_is_pulse(ring) ? crests.x <= 0.0 && crests.y >= 0.0 : ceil(crests.x) <= crests.y;
}

float crest_cover(int ring, vec2 sides)
{
  return unit_clamp(0.5 * ring_gain(ring) * (sides.x + sides.y));
}

float range_fade(int ring, float reached)
{
  return reached > ring_range(ring) ? 0.0 : 1.0 - soft_step(ring_fade_start(ring), ring_range(ring), reached);
}

// Returns 1 within the wave's beam, and 0 outside it. `travel` is a wave offset, and `blur` an angle.
float beam_cover(int ring, vec3 travel, float blur)
{
  float half_angle = ring_half_angle(ring);
  if (half_angle < 0.0) {
    return 1.0;
  }
  vec3 heading = ring_heading(ring);
  float angle = bearing(vec2(dot(travel, heading), length(cross(travel, heading))));
  return 1.0 - soft_step(half_angle * (1.0 - ring_softness(ring)) - 0.5 * blur, half_angle + 0.5 * blur, angle);
}

// Lays a ring's premultiplied light over the picture.
vec4 laid_over(vec4 below, int ring, vec4 light)
{
  return ring_is_additive(ring) ? below + vec4(light.rgb, 0.0) : below * (1.0 - light.a) + light;
}
