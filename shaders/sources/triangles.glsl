// Reads a mesh's triangles, and the tree over them.

#include "sources/tree.glsl"

uniform sampler2D t_boxes;
uniform sampler2D t_triangles;
uniform int u_leaves;

vec4 triangle_texel(int triangle, int slot)
{
  return table_texel(t_triangles, triangle * TRIANGLE_TEXELS + slot);
}

vec3 box_low(int node)
{
  return table_texel(t_boxes, 2 * node).xyz;
}

vec3 box_high(int node)
{
  return table_texel(t_boxes, 2 * node + 1).xyz;
}

bool is_at_branch(Walk walk)
{
  return walk.node > 0 && walk.node < u_leaves;
}
