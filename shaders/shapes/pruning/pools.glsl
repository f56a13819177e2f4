// Defines the pools that pruning fills, one level at a time. Metal gives Python no atomics, so each level takes three
// steps: every item asks for room, scan.comp.glsl sums up the requests before each, and every item writes there.
//
// A request: entries, blocks of eight child cells, and words for the children's verdicts. The item keeps its fourth
// value for the writing step.
// A level's row of the ledger: the entries in use before it, its first block, and its number of blocks.

#include "common/compute.glsl"
#include "common/helpers.glsl"

layout(r32f) uniform image2D i_lists;
layout(rgba32f) uniform image2D i_cells;
layout(rgba32f) uniform image2D i_requests;  // and behind them, a tier of sums for every run of the last
layout(rgba32f) uniform image2D i_ledger;

uniform int u_root;  // the first cell of this tree, which is not 0 in a patch
uniform int u_level;
uniform int u_items;      // 0 on a sparse level, whose size only the ledger knows
uniform int u_run_shift;  // a sum covers 2 ** this many values of the tier below
uniform vec4 u_tier_starts;
uniform int u_tiers;
uniform vec3 u_capacity;  // in the order of a request

int read_entry(int index)
{
  return int(imageLoad(i_lists, table_address(index)).x);
}

vec4 ledger()
{
  return imageLoad(i_ledger, ivec2(u_level, 0));
}

int level_items()
{
  return u_items > 0 ? u_items : 8 * int(ledger().z);
}

// Returns where a tier starts. Tier 0 holds the requests, and tier `u_tiers` the sums of their longest runs.
int tier_start(int tier)
{
  return int(dot(u_tier_starts, vec4(equal(ivec4(tier), ivec4(1, 2, 3, 4)))));
}

// Returns where the three things that an item asked for go. For the item after the last, where the next level's go.
vec3 granted_room(int item)
{
  vec4 row = ledger();
  vec3 room = vec3(row.x, row.y + row.z, 0.0);
  // The highest tier is short, and is not scanned: that would take one more dispatch.
  int shift = u_run_shift * u_tiers;
  bool is_item = item < level_items();
  for (int run = 0; run < (is_item ? item >> shift : ((item - 1) >> shift) + 1); run++) {
    room += imageLoad(i_requests, table_address(tier_start(u_tiers) + run)).xyz;
  }
  for (int tier = 0; tier < u_tiers && is_item; tier++) {
    room += imageLoad(i_requests, table_address(tier_start(tier) + (item >> (u_run_shift * tier)))).xyz;
  }
  return room;
}

// One invocation of the writing step starts the next level's row.
void open_next_level()
{
  vec3 used = min(granted_room(level_items()), u_capacity);
  float first_block = ledger().y + ledger().z;
  imageStore(i_ledger, ivec2(u_level + 1, 0), vec4(used.x, first_block, max(used.y - first_block, 0.0), 0.0));
}

// Returns a dense level's cell. Neighbouring items are siblings, so that they run through the same list together.
ivec3 dense_place(int item, int side)
{
  int pairs = side / 2;
  ivec3 parent = ivec3(item >> 3, (item >> 3) / pairs, (item >> 3) / (pairs * pairs)) % pairs;
  return 2 * parent + (ivec3(item, item >> 1, item >> 2) & 1);
}
