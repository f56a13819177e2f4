// Sets a bit for each ring whose shell crosses a tile. Bits cannot overflow, and they keep the mixing order.
//
// A tile's texels: how many rings cross it, then each word that has a bit set, with its first ring.

#include "common/compute.glsl"
#include "sonar/rings.glsl"

layout(rgba32f) uniform image2D i_tiles;

uniform sampler2D t_spheres;
uniform int u_ring_count;
uniform int u_tile_texels;
uniform bool u_has_forms;

bool crosses(int ring, vec4 sphere)
{
  vec3 offset = sphere.xyz - ring_origin(ring);
  float reached = length(u_has_forms ? wave_offset(ring, offset) : offset);
  if (reached - sphere.w > ring_range(ring)) {
    return false;
  }
  // The filter looks up to a pixel beyond the tile.
  float radius = sphere.w * (1.0 + 4.0 / float(TILE_SIZE)) + (u_has_forms ? ring_noise(ring) : 0.0);
  vec2 crests = (reached + vec2(-radius, radius) - ring_travelled(ring)) / ring_interval(ring);
  crests += vec2(-ring_ahead(ring), ring_behind(ring));
  bool has_crest = ring_is_pulse(ring) ? crests.x <= 0.0 && crests.y >= 0.0 : ceil(crests.x) <= crests.y;
  return has_crest || ring_is_turning(ring);
}

void main()
{
  ivec2 tiles = textureSize(t_spheres, 0);
  int tile = invocation();
  if (tile >= tiles.x * tiles.y) {
    return;
  }
  vec4 sphere = texelFetch(t_spheres, ivec2(tile % tiles.x, tile / tiles.x), 0);
  int words = 0;
  int total = 0;
  for (int first = 0; first < u_ring_count && sphere.w >= 0.0; first += WORD_BITS) {
    int bits = 0;
    for (int ring = first; ring < min(first + WORD_BITS, u_ring_count); ring++) {
      bits |= int(crosses(ring, sphere)) << (ring - first);
    }
    if (bits != 0) {
      words++;
      total += bitCount(bits);
      imageStore(i_tiles, table_address(tile * u_tile_texels + words), vec4(float(bits), float(first), 0.0, 0.0));
    }
  }
  imageStore(i_tiles, table_address(tile * u_tile_texels), vec4(float(total)));
}
