// The gradient, the distance and the material at a point.

#include "lib/material.glsl"
#include "lib/field.glsl"

// Samples the corners of a tetrahedron about this wide, if at all. Leaves the material in `field_material`.
vec4 probe(vec3 point, float width)
{
  Cell cell = find_cell(point);
  float offset = max(width, 2e-5 * (length(point) + u_grid.z));
  field_material = node_material(0);
  vec4 sum = vec4(0.0);
  // The centre comes last, for the material. One loop, so that the driver compiles the interpreter once.
  for (int i = width > 0.0 ? 0 : 4; i < 5; i++) {
    wants_material = i == 4;
    vec3 corner = wants_material ? vec3(0.0) : 2.0 * vec3(ivec3(i, i >> 1, i ^ (i >> 1) ^ 1) & 1) - 1.0;
    sum += vec4(corner, float(wants_material)) * field_distance(cell, point + offset * corner);
  }
  return vec4(sum.xyz / (4.0 * offset), sum.w);
}
