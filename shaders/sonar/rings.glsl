// The table of rings: one for each continuous emitter, and for each pulse in flight.
// core/sonar/rings.py names its fields.

#include "common/helpers.glsl"

uniform sampler2D t_rings;

vec4 ring_texel(int ring, int slot)
{
  return table_texel(t_rings, ring * RING_TEXELS + slot);
}

// An offset from the ring's origin, in its emitter's axes.
vec3 emitter_offset(int ring, vec3 offset)
{
  vec3 x = ring_axis_x(ring);
  vec3 z = ring_axis_z(ring);
  return vec3(dot(offset, x), dot(offset, cross(z, x)), dot(offset, z));
}

// The part of an offset that the wave must travel. Its length never changes faster than the offset.
vec3 wave_offset(int ring, vec3 offset)
{
  return emitter_offset(ring, offset) * ring_spread(ring);
}
