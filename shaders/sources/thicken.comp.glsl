// Copies a grid, and thickens the parts that are so thin that they would fall between its vertices.

#include "sources/baking.glsl"

#define WALL 2.5  // in voxels: the vertices within this of a thin part decide where its new surface lies
#define DESCENT_STEPS 5

layout(r32f) uniform image2D i_thickened;

// Returns the lowest value on a walk downhill. Where there is room for a vertex with only inside ones about it, it is
// thick.
float deepest_from(int start)
{
  ivec3 strides = lattice_strides(grid_counts());
  int address = start;
  float deepest = 0.0;
  for (int i = 0; i < DESCENT_STEPS && deepest > -GRID_THINNEST; i++) {
    vec3 before = vec3(value_at(address - strides.x), value_at(address - strides.y), value_at(address - strides.z));
    vec3 after = vec3(value_at(address + strides.x), value_at(address + strides.y), value_at(address + strides.z));
    vec3 low = min(before, after);
    vec3 high = max(before, after);
    bool is_buried = max(high.x, max(high.y, high.z)) < 0.0;
    // Across a plate the values fall and rise like a V. Its tip lies between vertices, and would show as ripples.
    vec3 tips = value_at(address) + 0.5 * (low - high);
    deepest = is_buried ? -GRID_THINNEST : min(deepest, min(tips.x, min(tips.y, tips.z)));
    address += sum_of(ivec3(sign(before - after) * step(0.5, high - low)) * strides);
  }
  return deepest;
}

void main()
{
  int address = invocation();
  if (address > address_of(grid_counts() - 1)) {
    return;
  }
  float value = value_at(address);
  if (value > -GRID_THINNEST && value < WALL) {
    value -= max(GRID_THINNEST + deepest_from(address), 0.0);
  }
  imageStore(i_thickened, table_address(address), vec4(value));
}
