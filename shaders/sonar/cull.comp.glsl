// Sets a bit for each ring whose shell crosses a tile. Bits cannot overflow, and they keep the mixing order.
//
// A tile's texels: how many rings cross it, then each word that has a bit set, with its first ring.

#include "sonar/culling.glsl"

layout(rgba32f) uniform image2D i_tiles;

uniform sampler2D t_blocks;
uniform int u_tile_texels;

void main()
{
  ivec2 tiles = textureSize(t_spheres, 0);
  int tile = invocation();
  if (tile >= tiles.x * tiles.y) {
    return;
  }
  ivec2 place = ivec2(tile % tiles.x, tile / tiles.x);
  vec4 sphere = texelFetch(t_spheres, place, 0);
  int block = place.y / u_block_tiles * block_counts().x + place.x / u_block_tiles;
  int words = 0;
  int total = 0;
  for (int word = 0; word < word_count() && sphere.w >= 0.0; word++) {
    // A single word is not worth a pass over the blocks.
    int candidates = word_count() > 1 ? int(table_texel(t_blocks, block * word_count() + word).x) : -1;
    int bits = crossing_bits(word, candidates, sphere);
    if (bits != 0) {
      words++;
      total += bitCount(bits);
      imageStore(i_tiles, table_address(tile * u_tile_texels + words), vec4(float(bits), float(word * WORD_BITS), 0.0, 0.0));
    }
  }
  imageStore(i_tiles, table_address(tile * u_tile_texels), vec4(float(total)));
}
