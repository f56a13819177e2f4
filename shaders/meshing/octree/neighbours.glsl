// Finds a cell's neighbours in two lookups, however deep it lies.

#include "meshing/tables.glsl"

// For each cell, the block that splits it. A leaf holds minus its signs: a bit for each corner inside the solid.
layout(r32f) uniform image2D i_states;
// For each block, the 27 cells round the one that it splits, or the larger leaves that hold them.
layout(r32f) uniform image2D i_surroundings;

struct Neighbour {
  int cell;
  bool is_same_size;  // or else it is a larger leaf
};

int state_of(int cell)
{
  return load_index(i_states, cell);
}

// Each component of the offset is -1, 0 or 1.
Neighbour neighbour_of(int cell, ivec3 offset)
{
  ivec3 place = (ivec3(cell, cell >> 1, cell >> 2) & 1) + offset + 2;
  ivec3 outer = place >> 1;
  ivec3 inner = place & 1;
  int holder = load_index(i_surroundings, 27 * (cell >> 3) + outer.x + 3 * outer.y + 9 * outer.z);
  int block = state_of(holder);
  Neighbour neighbour;
  neighbour.is_same_size = block > 0;
  neighbour.cell = block > 0 ? 8 * block + inner.x + 2 * inner.y + 4 * inner.z : holder;
  return neighbour;
}
