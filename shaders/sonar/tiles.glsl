// Mixes the rings of a pixel's tile in order. The includer defines what one ring does to the picture.

#include "world/points.glsl"
#include "sonar/profile.glsl"
#include "sonar/rings.glsl"

uniform sampler2D t_tiles;
uniform ivec2 u_tiling;  // tiles in a row, and texels for each
uniform float u_filter;  // in pixels

// Returns the first texel of a pixel's tile, and how many rings cross it.
ivec2 tile_of(ivec2 pixel)
{
  int first = (pixel.y / TILE_SIZE * u_tiling.x + pixel.x / TILE_SIZE) * u_tiling.y;
  return ivec2(first, int(table_texel(t_tiles, first).x));
}

// The tile must have some.
#define for_each_ring(tile, body) \
  { \
    ivec2 rings = ivec2(0); \
    do { \
      if (rings.x == 0) { \
        rings = ivec2(table_texel(t_tiles, ++tile.x).xy); \
      } \
      int ring = rings.y + findLSB(rings.x); \
      rings.x &= rings.x - 1; \
      body; \
    } while (--tile.y > 0); \
  }
