// Runs one tier of a prefix sum: replaces a run of values by the sums before them, and hands their total up a tier.

#include "shapes/pruning/pools.glsl"

uniform int u_tier;

void main()
{
  int count = ((level_items() - 1) >> (u_run_shift * u_tier)) + 1;
  int first = invocation() << u_run_shift;
  if (first >= count) {
    return;
  }
  int start = tier_start(u_tier);
  vec3 sum = vec3(0.0);
  for (int index = first; index < min(first + (1 << u_run_shift), count); index++) {
    vec4 value = imageLoad(i_requests, table_address(start + index));
    imageStore(i_requests, table_address(start + index), vec4(sum, value.w));
    sum += value.xyz;
  }
  imageStore(i_requests, table_address(tier_start(u_tier + 1) + invocation()), vec4(sum, 0.0));
}
