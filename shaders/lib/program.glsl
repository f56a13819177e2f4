// One step of the shape program that core/program.py compiles.
//
// Texels of a node:  0  centre, radius            5  parameters, rounding, shape (a group: deformation)
//                    1  blend, detail, operation, 6  distance scale, shell, erosion, influence
//                       blend type                7  a group's warp stretch
//                    2 to 4  rows of the map into its space, each with a size

#include "lib/shapes.glsl"

uniform sampler2D t_nodes;

vec4 node_texel(int entry, int slot)
{
  return table_texel(t_nodes, (entry >> ENTRY_SHIFT) * NODE_TEXELS + slot);
}

bool entry_is(int entry, int flag)
{
  return (entry & flag) != 0;
}

float ball_distance(vec4 ball, vec3 point)
{
  return distance(point, ball.xyz) - ball.w;
}

float shape_distance(int entry, vec3 point)
{
  vec4 x = node_texel(entry, 2);
  vec4 y = node_texel(entry, 3);
  vec4 z = node_texel(entry, 4);
  vec4 settings = node_texel(entry, 5);
  vec3 offset = point - node_texel(entry, 0).xyz;
  vec3 p = vec3(dot(x.xyz, offset), dot(y.xyz, offset), dot(z.xyz, offset));
  vec3 size = vec3(x.w, y.w, z.w);
  float result = RS_FAR;
  switch (int(settings.w)) {
    SHAPE_CASES(result, p, size, settings.xy, settings.z)
  }
  return result;
}

// Applies the distance scale, the shell and the erosion in `finish`.
float finished(float value, vec4 finish)
{
  float scaled = value * finish.x;
  return (finish.y > 0.0 ? abs(scaled + 0.5 * finish.y) - 0.5 * finish.y : scaled) + finish.z;
}

// The blended minimum, and the second operand's share of the material and of a smooth blend's gradient.
vec3 blended_min(float a, float b, float blend, bool chamfer)
{
  float h = max(blend - abs(a - b), 0.0) / max(blend, 1e-30);
  vec2 losing = 0.5 * vec2(chamfer ? h : h * h, h);
  return vec3(min(a, b) - losing.x * (chamfer ? blend : 0.5 * blend), b < a ? 1.0 - losing : losing);
}

// Joins an operand to the result so far. Gives the new distance, and the share of the operand's material.
vec2 combined(int entry, vec4 join, float influence, float a, float b)
{
  int operation = int(join.z);
  float flip = operation == OPERATION_UNION ? 1.0 : -1.0;
  if (entry_is(entry, ENTRY_START) || a == RS_FAR) {
    return vec2(operation == OPERATION_SUBTRACT ? -b : b, 1.0);
  }
  vec2 result = blended_min(flip * a, operation == OPERATION_INTERSECT ? -b : b, join.x, join.w > 0.0).xy;
  result.x *= flip;
  if (operation == OPERATION_PAINT) {
    result = vec2(a, 1.0 - soft_step(-join.x, join.x, b));
  }
  else if (operation == OPERATION_MORPH) {
    result = vec2(b, 1.0);
  }
  return influence < 1.0 ? mix(vec2(a, 0.0), result, influence) : result;
}
