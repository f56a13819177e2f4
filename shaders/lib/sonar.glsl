// Mixes the rings of a pixel's tile in order. The includer defines what one ring does to the picture.

#include "lib/points.glsl"
#include "lib/profile.glsl"
#include "lib/rings.glsl"

uniform sampler2D t_tiles;
uniform ivec2 u_tiling;  // tiles in a row, and texels for each
uniform float u_filter;  // in pixels

#define for_each_ring(pixel, body) \
  { \
    int tile = (pixel.y / TILE_SIZE * u_tiling.x + pixel.x / TILE_SIZE) * u_tiling.y; \
    int words = int(table_texel(t_tiles, tile).x); \
    for (int word = 1; word <= words; word++) { \
      ivec2 rings = ivec2(table_texel(t_tiles, tile + word).xy); \
      for (int bits = rings.x; bits != 0; bits &= bits - 1) { \
        int ring = rings.y + findLSB(bits); \
        body; \
      } \
    } \
  }

float range_fade(float reached, float fade_start, float range)
{
  return reached > range ? 0.0 : 1.0 - soft_step(fade_start, range, reached);
}
