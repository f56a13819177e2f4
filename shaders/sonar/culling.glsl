// Tests rings against spheres round parts of the picture. Tiles lie in square blocks, which are tested first.

#include "common/compute.glsl"
#include "sonar/rings.glsl"

uniform sampler2D t_spheres;  // of the tiles
uniform int u_ring_count;
uniform int u_block_tiles;  // along a side
uniform bool u_has_forms;

int word_count()
{
  return (u_ring_count + WORD_BITS - 1) / WORD_BITS;
}

ivec2 block_counts()
{
  return (textureSize(t_spheres, 0) + u_block_tiles - 1) / u_block_tiles;
}

bool crosses(int ring, vec4 sphere)
{
  vec3 offset = sphere.xyz - ring_origin(ring);
  float reached = length(u_has_forms ? wave_offset(ring, offset) : offset);
  if (reached - sphere.w > ring_range(ring)) {
    return false;
  }
  // The filter looks up to a pixel beyond the tile.
  float radius = sphere.w * (1.0 + 4.0 / float(TILE_SIZE)) + (u_has_forms ? ring_noise(ring) : 0.0);
  vec2 phases = (reached + vec2(-radius, radius) - ring_travelled(ring)) / ring_interval(ring);
  return has_crest_within(ring, phases) || ring_is_turning(ring);
}

// Returns the bits of one word's rings that cross the sphere, out of the candidates.
int crossing_bits(int word, int candidates, vec4 sphere)
{
  int bits = 0;
  candidates &= (1 << min(u_ring_count - word * WORD_BITS, WORD_BITS)) - 1;
  for (; candidates != 0; candidates &= candidates - 1) {
    int bit = findLSB(candidates);
    bits |= int(crosses(word * WORD_BITS + bit, sphere)) << bit;
  }
  return bits;
}
