// Fills a cleared grid with winding numbers. Each invocation sends a ray up one column of the core.
// Any number but zero is inside, so meshes may overlap or be inside out.

#include "sources/baking.glsl"
#include "sources/triangles.glsl"

// Returns how an edge winds round the origin. Its two triangles compute the same bits, so no ray slips between them.
float edge_winding(vec2 from, vec2 to)
{
  bool rises = to.y > 0.0;
  vec2 low = rises ? from : to;
  vec2 high = rises ? to : from;
  return low.y <= 0.0 && high.y > 0.0 && low.x * high.y > low.y * high.x ? (rises ? 1.0 : -1.0) : 0.0;
}

// Notes the change in winding at the first vertex above the crossing.
void cross_triangle(int triangle, ivec2 column, vec3 foot)
{
  vec3 a = triangle_first(triangle) - foot;
  vec3 b = triangle_second(triangle) - foot;
  vec3 c = triangle_third(triangle) - foot;
  float winding = edge_winding(a.xy, b.xy) + edge_winding(b.xy, c.xy) + edge_winding(c.xy, a.xy);
  if (winding != 0.0 && !triangle_is_sheet(triangle)) {
    vec3 shares = abs(cross(vec3(a.x, b.x, c.x), vec3(a.y, b.y, c.y))) + 1e-20;
    float height = dot(shares, vec3(a.z, b.z, c.z)) / (shares.x + shares.y + shares.z);
    int address = address_of(ivec3(column, int(ceil(height) + u_middle.z)));
    store_at(address, value_at(address) + winding);
  }
}

float column_gap(int node, vec2 foot)
{
  vec2 beyond = max(box_low(node).xy - foot, foot - box_high(node).xy);
  return max(beyond.x, beyond.y);
}

void main()
{
  ivec3 core = ivec3(u_core);
  ivec3 corner = place_in_block(invocation(), 2 * core + 1);
  if (corner.z > 0) {
    return;
  }
  corner += ivec3(u_middle) - core;
  vec3 foot = vec3(place_of(corner).xy, 0.0);
  Walk walk = walk_from_root();
  do {
    while (is_at_branch(walk)) {
      walk = descend(walk, vec2(column_gap(2 * walk.node, foot.xy), column_gap(2 * walk.node + 1, foot.xy)), 1e-3);
    }
    if (walk.node > 0) {
      for (int slot = 0; slot < LEAF_SIZE; slot++) {
        cross_triangle((walk.node - u_leaves) * LEAF_SIZE + slot, corner.xy, foot);
      }
      walk = skip_subtree(walk);
    }
  } while (walk.node > 0);

  float winding = 0.0;
  for (int level = 0; level <= 2 * core.z; level++) {
    int address = address_of(corner + ivec3(0, 0, level));
    winding += value_at(address);
    store_at(address, winding);
  }
}
