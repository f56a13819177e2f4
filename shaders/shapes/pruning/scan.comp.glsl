// Runs one tier of a prefix sum: replaces a run of values by the sums before them, and hands their total up a tier.

#include "shapes/pruning/pools.glsl"

uniform int u_tier;

void main()
{
  int count = ((level_items() - 1) >> (SCAN_SHIFT * u_tier)) + 1;
  int first = invocation() << SCAN_SHIFT;
  if (first >= count) {
    return;
  }
  int start = tier_start(u_tier);
  vec2 sum = vec2(0.0);
  for (int index = first; index < min(first + (1 << SCAN_SHIFT), count); index++) {
    vec4 value = imageLoad(i_requests, table_address(start + index));
    imageStore(i_requests, table_address(start + index), vec4(sum, value.zw));
    sum += value.xy;
  }
  imageStore(i_requests, table_address(tier_start(u_tier + 1) + invocation()), vec4(sum, 0.0, 0.0));
}
