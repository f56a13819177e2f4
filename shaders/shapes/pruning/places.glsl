// Finds the cell that an item of a level stands for.

#include "shapes/pruning/pools.glsl"
#include "shapes/pruning/verdicts.glsl"

layout(rgba32f) uniform image2D i_blocks;         // for each eight sparse cells: their parent's centre and index
layout(r32f) uniform image2D i_verdict_starts;  // for each dense cell, and then each block: those of its children

uniform int u_side;          // cells along a side of a dense level; 0 on a sparse one
uniform int u_first_cell;    // of this dense level, or of all sparse ones
uniform int u_first_parent;  // on a dense level
uniform int u_sibling_shift;  // 3, but 0 where the parents are shortlists of the same cells
uniform int u_dense_cells;   // in a tree
uniform int u_root_words;    // for the verdicts on the whole program
uniform float u_half_size;
uniform int u_invocations;  // each of which takes several items

struct Place {
  int cell;
  int parent;  // negative in a block that was granted and then not needed
  int family;  // its texel in `i_verdict_starts`
  vec3 centre;
};

Place place_of(int item)
{
  Place place;
  if (u_side > 0) {
    ivec3 at = dense_place(item, u_side);
    place.cell = u_first_cell + (at.z * u_side + at.y) * u_side + at.x;
    place.parent = u_first_parent + (item >> u_sibling_shift);
    place.family = place.parent - u_root;
    place.centre = vec3(2 * at + 1 - u_side) * u_half_size;
  }
  else {
    int first_block = int(ledger().y);
    vec4 block = imageLoad(i_blocks, table_address(first_block + (item >> 3)));
    place.cell = u_first_cell + 8 * first_block + item;
    place.parent = int(block.w);
    place.family = u_dense_cells + first_block + (item >> 3);
    place.centre = block.xyz + vec3(2 * (ivec3(item, item >> 1, item >> 2) & 1) - 1) * u_half_size;
  }
  return place;
}

// Returns where an item's verdicts on this many entries start. It is negative if they have no room.
int first_verdict_word(int item, Place place, int entries)
{
  int start = int(imageLoad(i_verdict_starts, table_address(place.family)).x);
  return u_level == 1 ? item * u_root_words : start < 0 ? -1 : start + (item & 7) * verdict_words(entries);
}
