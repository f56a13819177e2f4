// One step of the shape program that core/shapes/program.py compiles.

#include "shapes/primitives.glsl"

uniform sampler2D t_nodes;

vec4 node_texel(int entry, int slot)
{
  return table_texel(t_nodes, (entry >> ENTRY_SHIFT) * NODE_TEXELS + slot);
}

bool entry_is(int entry, int flag)
{
  return (entry & flag) != 0;
}

float sphere_distance(int entry, vec3 point)
{
  return distance(point, node_centre(entry)) - node_radius(entry);
}

mat3 node_axes(int entry)
{
  return mat3(node_axis_x(entry), node_axis_y(entry), node_axis_z(entry));
}

// Taps 0 to 2 step along an axis, and tap 3 is the centre.
vec3 stencil_offset(int tap, float width)
{
  return vec3(tap == 0 ? width : 0.0, tap == 1 ? width : 0.0, tap == 2 ? width : 0.0);
}

// The gradient over a stencil of this width, and the distance. With no width there is no gradient.
vec4 shape_slope(int entry, vec3 point, float width)
{
  vec3 local = (point - node_centre(entry)) * node_axes(entry);
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  vec2 parameters = node_parameters(entry);
  float rounding = node_rounding(entry);
  int shape = node_shape(entry);
  // Taken in the shape's own space, the stencil can be small however far from the origin it lies.
  float stencil = max(width, 2e-4 * length(local));
  vec4 values = vec4(0.0);
  int tap = width > 0.0 ? 0 : 3;
  do {
    vec3 p = local + stencil_offset(tap, stencil);
    float result = RS_FAR;
    BASIC_SHAPE_CASES(result, shape, p, size, parameters, rounding)
#ifdef ALL_SHAPES
    OTHER_SHAPE_CASES(result, shape, p, size, parameters, rounding)
#endif
    values = vec4(values.yzw, result);
  } while (++tap < 4);
  // `tap - 4` is zero. It makes the compiler fetch the axes again, and not hold nine registers through the loop.
  return vec4(width > 0.0 ? node_axes(entry + tap - 4) * (values.xyz - values.w) / stencil : vec3(0.0), values.w);
}

// Applies the node's distance scale, shell and erosion to a gradient and its distance.
vec4 finished(int entry, vec4 slope)
{
  vec4 scaled = slope * node_distance_scale(entry);
  float shell = node_shell(entry);
  bool is_hollow = shell > 0.0 && scaled.w < -0.5 * shell;
  return (is_hollow ? -scaled - vec4(0.0, 0.0, 0.0, shell) : scaled) + vec4(0.0, 0.0, 0.0, node_erosion(entry));
}

// The blended minimum, and the second operand's share of the material and of the gradient.
vec3 blended_min(float a, float b, float blend, bool chamfer)
{
  float h = max(blend - abs(a - b), 0.0) / max(blend, 1e-30);
  vec2 losing = 0.5 * (chamfer ? vec2(h, sign(h)) : vec2(h * h, h));
  return vec3(min(a, b) - losing.x * (chamfer ? blend : 0.5 * blend), b < a ? 1.0 - losing : losing);
}

// Joins an operand to the result so far. Gives the new distance, and the operand's share of the material
// and of the gradient. The last is negative where a cut turns it round.
vec3 combined(int entry, float a, float b)
{
  int operation = node_operation(entry);
  float blend = node_blend(entry);
  float influence = node_influence(entry);
  float flip = operation == OPERATION_UNION ? 1.0 : -1.0;
  float facing = operation == OPERATION_SUBTRACT ? -1.0 : 1.0;
  if (entry_is(entry, ENTRY_START) || a == RS_FAR) {
    return vec3(facing * b, 1.0, facing);
  }
  vec3 result = blended_min(flip * a, flip * facing * b, blend, node_is_chamfer(entry)) * vec3(flip, 1.0, facing);
  if (operation == OPERATION_PAINT) {
    result = vec3(a, 1.0 - soft_step(-blend, blend, b), 0.0);
  }
  else if (operation == OPERATION_MORPH) {
    result = vec3(b, 1.0, 1.0);
  }
  return influence < 1.0 ? mix(vec3(a, 0.0, 0.0), result, influence) : result;
}
