// A face has a corner in each of the four leaves round its edge, anticlockwise from outside. A large leaf can hold two
// of them, which makes a triangle. Corner 4 * face + i starts side i, which has the same number.

#include "meshing/topology/edges.glsl"

uniform sampler2D t_face_edges;  // for each face, twice the name of its edge, plus 1 if that leaves the solid

struct Face {
  int cell;
  int edge;
  bool is_rising;
};

Face face_at(int index)
{
  int code = fetch_index(t_face_edges, index);
  Face face;
  face.cell = code >> 5;
  face.edge = code >> 1 & 15;
  face.is_rising = (code & 1) != 0;
  return face;
}

// Sides 0 and 1 run up an axis, and sides 2 and 3 down one.
int leaf_at_corner(Face face, int corner)
{
  int turned_by = (face.is_rising ? corner : -corner) & 3;
  int far_sides = 3 - (turned_by ^ turned_by >> 1);
  return across_edge(face.cell, face.edge, (face.edge & 12) + far_sides).cell;
}

int side_axis(int axis, bool is_rising, int side)
{
  return is_rising == ((side & 1) == 0) ? next_axis(axis) : next_axis(next_axis(axis));
}
