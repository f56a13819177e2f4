// The edges of the octree's cells. Each one that the surface crosses, and that no smaller cell divides, becomes a face.
//
// Edge 4 * axis + 2 * v + u runs along that axis. u and v are 1 if it lies on the cell's far side on the next axis,
// and on the one after. A cell's edge is named 16 * cell + edge.

#include "meshing/octree/neighbours.glsl"

int next_axis(int axis)
{
  return axis == 2 ? 0 : axis + 1;
}

ivec3 axis_step(int axis)
{
  return ivec3(int(axis == 0), int(axis == 1), int(axis == 2));
}

int along(ivec3 place, int axis)
{
  return axis == 0 ? place.x : axis == 1 ? place.y : place.z;
}

// From a cell's low corner to the low end of an edge.
ivec3 edge_steps(int edge)
{
  int u = edge & 1;
  int v = edge >> 1 & 1;
  return edge < 4 ? ivec3(0, u, v) : edge < 8 ? ivec3(v, 0, u) : ivec3(u, v, 0);
}

// Whether an edge's low end, and its high end, lie inside the solid.
ivec2 edge_signs(int signs, int edge)
{
  ivec3 steps = edge_steps(edge);
  int low = steps.x + 2 * steps.y + 4 * steps.z;
  return ivec2(signs >> low, signs >> (low + (1 << (edge >> 2)))) & 1;
}

// The cell that has the same edge under another number.
Neighbour across_edge(int cell, int edge, int other_edge)
{
  return neighbour_of(cell, edge_steps(edge) - edge_steps(other_edge));
}

struct EdgeUsers {
  int owner;    // the edge's name in the cell that makes its face: of those of its size, the one with the lowest number for it
  int divider;  // 16 times a block that divides it, plus its number there; 0 if there is none
};

EdgeUsers users_of(int cell, int edge)
{
  EdgeUsers users;
  users.owner = 16 * cell + edge;
  users.divider = 0;
  int flip = 1;
  do {
    int other_edge = edge ^ flip;
    Neighbour other = across_edge(cell, edge, other_edge);
    int block = state_of(other.cell);
    users.owner = other.is_same_size && other_edge < (users.owner & 15) ? 16 * other.cell + other_edge : users.owner;
    users.divider = block > 0 ? 16 * block + other_edge : users.divider;
  } while (++flip < 4);
  return users;
}
