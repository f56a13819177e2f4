// Gives each item room in up to two lists, with no atomics: it stores counts, and sum.comp.glsl adds up those before it.
//
// The table holds the total, the sums of runs of runs, the sums of runs, and the items. An item keeps its counts in zw.

#include "meshing/tables.glsl"

layout(rgba32f) uniform image2D i_sums;

uniform int u_first_count;

void store_counts(int item, ivec2 counts)
{
  store(i_sums, u_first_count + item, vec4(counts.xyxy))
}

ivec2 own_counts(int item)
{
  return ivec2(load(i_sums, u_first_count + item).zw);
}

ivec2 total_counts()
{
  return ivec2(load(i_sums, 0).xy);
}

ivec2 counts_before(int item)
{
  int run = item >> SCAN_SHIFT;
  return ivec2(load(i_sums, u_first_count + item).xy + load(i_sums, FIRST_RUN_SUM + run).xy +
               load(i_sums, 1 + (run >> SCAN_SHIFT)).xy);
}
