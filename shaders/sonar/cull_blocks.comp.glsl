// Finds, for each block of tiles and each word of rings, the bits of those that cross the block.

#include "sonar/culling.glsl"

layout(r32f) uniform image2D i_blocks;

void main()
{
  int block = invocation() / word_count();
  if (block >= block_counts().x * block_counts().y) {
    return;
  }
  ivec2 corner = ivec2(block % block_counts().x, block / block_counts().x) * u_block_tiles;
  vec3 low = vec3(RS_FAR);
  vec3 high = vec3(-RS_FAR);
  for (int i = 0; i < u_block_tiles * u_block_tiles; i++) {
    vec4 sphere = pixel_texel(t_spheres, corner + ivec2(i % u_block_tiles, i / u_block_tiles));
    low = sphere.w >= 0.0 ? min(low, sphere.xyz - sphere.w) : low;
    high = sphere.w >= 0.0 ? max(high, sphere.xyz + sphere.w) : high;
  }
  vec4 around = vec4(0.5 * (low + high), 0.5 * distance(low, high));
  int bits = crossing_bits(invocation() % word_count(), low.x <= high.x ? -1 : 0, around);
  imageStore(i_blocks, table_address(invocation()), vec4(float(bits)));
}
