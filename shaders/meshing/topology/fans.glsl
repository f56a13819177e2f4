// A vertex is a fan of corners that the gluing closes, so a leaf that several sheets cross gets a vertex for each.

#include "meshing/tables.glsl"

#define MOST_FAN_CORNERS 4096

uniform sampler2D t_twins;

int following_corner(int corner)
{
  return (corner & ~3) | ((corner + 1) & 3);
}

int next_in_fan(int corner)
{
  return following_corner(fetch_index(t_twins, corner));
}
