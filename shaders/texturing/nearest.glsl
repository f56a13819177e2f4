// Finds the nearest point on the mesh that a node wears, in the table of core/texturing/tables.py.

#include "shapes/field/material_table.glsl"
#include "shapes/field/program.glsl"
#include "sources/tree.glsl"

// Beyond an edge, two triangles are equally near. These shares of the distance prefer the one that faces the point.
#define SIDEWAYS_COST 0.05
#define BEHIND_COST 0.02
// In multiples of the lift: how far a distant point keeps off an edge, and the distances over which that sets in.
#define WIDEST_INSET 2.0
#define NEAREST_INSET 6.0
#define FARTHEST_INSET 14.0

#ifdef TEXTURES
uniform ivec2 u_texturing_rows;  // of the table of materials, at which the preview's meshes and its images start
#define texturing_texel(address) table_texel(t_materials, u_texturing_rows.x * TABLE_WIDTH + (address))
#else
uniform sampler2D t_texturing;
#define texturing_texel(address) table_texel(t_texturing, address)
#endif

#define wearer_texel(node, slot) texturing_texel((node) * WEARER_TEXELS + slot)
#define facet_texel(address, slot) texturing_texel((address) + slot)

struct NearestFacet {
  int facet;    // its address, or -1
  vec2 shares;  // of its second and third corner
  float gap;
};

// Returns a point in the space of its node's mesh, from the point at which the field evaluates that node.
vec3 mesh_point(int entry, vec3 point)
{
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  return (point - node_centre(entry)) * node_axes(entry) / size + wearer_centre(entry >> ENTRY_SHIFT);
}

// Returns the same, for a texture. In a puddle, shears of falling size stir the colours into swirls.
vec3 texture_point(int entry, vec3 point)
{
  float swirl = material_swirl(entry >> ENTRY_SHIFT);
  if (swirl == 0.0) {
    return mesh_point(entry, point);
  }
  vec3 scale = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry)) / material_swirl_size(entry >> ENTRY_SHIFT);
  vec3 p = mesh_point(entry, point) * scale;
  p += 0.2 * swirl * sin(3.1 * p.yzx + vec3(0.4, 2.1, 4.3));
  p += 0.14 * swirl * sin(5.9 * p.zxy + vec3(3.3, 0.9, 5.2));
  p += 0.07 * swirl * sin(10.7 * p.yzx + vec3(1.6, 5.8, 2.7));
  return p / scale;
}

// Returns the point, moved a little outwards along the shape's gradient.
vec3 lifted(int entry, vec3 point, vec3 gradient)
{
  return point + gradient * (wearer_lift(entry >> ENTRY_SHIFT) * node_size_x(entry));
}

vec2 nearer_shares(vec2 first, vec2 second, vec3 offset, vec3 side, vec3 other_side)
{
  vec3 from_first = offset - first.x * side - first.y * other_side;
  vec3 from_second = offset - second.x * side - second.y * other_side;
  return dot(from_second, from_second) < dot(from_first, from_first) ? second : first;
}

float share_along(vec3 offset, vec3 side)
{
  return unit_clamp(dot(offset, side) / max(dot(side, side), 1e-30));
}

// Returns the shares of a triangle's two sides that lead from its first corner to its nearest point.
vec2 nearest_shares(vec3 offset, vec3 side, vec3 other_side, bool is_endless)
{
  vec3 normal = cross(side, other_side);
  float area = dot(normal, normal);
  vec2 shares = vec2(dot(cross(offset, other_side), normal), dot(cross(side, offset), normal)) / max(area, 1e-36);
  if (is_endless || (area > 1e-36 && min(shares.x, shares.y) >= 0.0 && shares.x + shares.y <= 1.0)) {
    return shares;
  }
  float across = share_along(offset - side, other_side - side);
  shares = nearer_shares(
      vec2(share_along(offset, side), 0.0), vec2(0.0, share_along(offset, other_side)), offset, side, other_side);
  return nearer_shares(shares, vec2(1.0 - across, across), offset, side, other_side);
}

float tree_gap(int tree, int box, vec3 point)
{
  return box_gap(point, texturing_texel(tree + 2 * box).xyz, texturing_texel(tree + 2 * box + 1).xyz);
}

// Far from a mesh, a whole fan of points is nearest to one edge. Where a colour ends on that edge, the steps of its
// texels would spread into stripes. So the farther the point, the more its shares keep off the triangle's sides.
vec2 inset_shares(int node, NearestFacet nearest)
{
  int facet = max(nearest.facet, 0);
  vec3 side = facet_second(facet) - facet_first(facet);
  vec3 other_side = facet_third(facet) - facet_first(facet);
  float inset = wearer_lift(node) * WIDEST_INSET * smoothstep(NEAREST_INSET, FARTHEST_INSET, nearest.gap / max(wearer_lift(node), 1e-30));
  vec3 lengths = vec3(distance(side, other_side), length(other_side), length(side));
  vec3 least = min(inset * lengths / max(length(cross(side, other_side)), 1e-30), 1.0 / 3.0);
  vec3 shares = max(vec3(1.0 - nearest.shares.x - nearest.shares.y, nearest.shares), least);
  return inset > 0.0 ? shares.yz / dot(shares, vec3(1.0)) : nearest.shares;
}

// Searches one chart, or with a negative one the whole mesh.
NearestFacet nearest_facet(int node, vec3 point, float chart)
{
  int tree = wearer_tree(node);
  int leaves = wearer_leaves(node);
  NearestFacet nearest;
  nearest.facet = -1;
  nearest.shares = vec2(0.0);
  nearest.gap = 0.0;
  float least_cost = 1e12;
  Walk walk = walk_from_root();
  while (walk.node > 0) {
    while (walk.node > 0 && walk.node < leaves) {
      walk = descend(walk, vec2(tree_gap(tree, 2 * walk.node, point), tree_gap(tree, 2 * walk.node + 1, point)), least_cost);
    }
    if (walk.node > 0) {
      for (int slot = 0; slot < LEAF_SIZE; slot++) {
        int facet = wearer_facets(node) + ((walk.node - leaves) * LEAF_SIZE + slot) * FACET_TEXELS;
        vec3 first = facet_first(facet);
        vec3 side = facet_second(facet) - first;
        vec3 other_side = facet_third(facet) - first;
        vec2 shares = nearest_shares(point - first, side, other_side, wearer_is_endless(node));
        vec3 away = point - first - shares.x * side - shares.y * other_side;
        vec3 normal = cross(side, other_side);
        float gap = length(away);
        float height = dot(away, normal) / max(length(normal), 1e-30);
        float cost = gap + SIDEWAYS_COST * (gap - abs(height)) + BEHIND_COST * max(-height, 0.0);
        if (cost < least_cost && (chart < 0.0 || chart == facet_chart(facet))) {
          least_cost = cost;
          nearest.facet = facet;
          nearest.shares = shares;
          nearest.gap = gap;
        }
      }
      walk = skip_subtree(walk);
    }
  }
  nearest.shares = inset_shares(node, nearest);
  return nearest;
}
