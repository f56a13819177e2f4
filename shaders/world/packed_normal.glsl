// Packs a normal into one float, which is never 0. So 0 can stand for no normal.

#include "common/octahedron.glsl"

float packed_normal(vec3 normal)
{
  return dot(round(2047.0 * octahedral_place(normal)) + 2048.0, vec2(4096.0, 1.0));
}

vec3 unpacked_normal(float bits)
{
  float high = floor(bits / 4096.0);
  return octahedral_direction((vec2(high, bits - 4096.0 * high) - 2048.0) / 2047.0);
}
