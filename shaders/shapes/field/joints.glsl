// Defines how an operand joins the result so far. The stairs and the pipe follow the formulas of Mercury's hg_sdf
// library.

#include "shapes/field/program.glsl"

#ifdef JOINTS
#define is_relief(operation) (operation >= OPERATION_EMBOSS)
#define adds(operation) (operation == OPERATION_UNION || operation == OPERATION_EMBOSS || operation == OPERATION_PIPE)
#define joint_width(entry) max(node_blend(entry), node_color_blend(entry))
#else
#define is_relief(operation) false
#define adds(operation) (operation == OPERATION_UNION)
#define joint_width(entry) node_blend(entry)
#endif

// Returns the blended minimum, and the second operand's share of the material and of the gradient.
vec3 blended_min(float a, float b, float blend, bool chamfer)
{
  float h = max(blend - abs(a - b), 0.0) / max(blend, 1e-30);
  vec2 losing = 0.5 * (chamfer ? vec2(h, sign(h)) : vec2(h * h, h));
  return vec3(min(a, b) - losing.x * (chamfer ? blend : 0.5 * blend), b < a ? 1.0 - losing : losing);
}

// Returns the same, with the node's own joint.
vec3 jointed_min(int entry, float a, float b)
{
  float blend = node_blend(entry);
  vec3 result = blended_min(a, b, blend, node_joint(entry) != JOINT_SMOOTH);
#ifdef JOINTS
  if (node_joint(entry) == JOINT_STAIRS && abs(a - b) < blend) {
    float tread = blend / (node_steps(entry) + 1.0);
    float phase = mod(b - blend - a + tread, 2.0 * tread) - tread;
    result = vec3(result.x + 0.5 * abs(phase), result.y, step(0.0, phase));
  }
  if (node_has_color_blend(entry)) {
    result.y = blended_min(a, b, node_color_blend(entry), false).y;
  }
#endif
  return result;
}

// Returns what a relief adds to a surface `a` where the operand `b` meets it; a cut adds it to the empty space.
// Gives its distance, and how that changes with each of the two.
vec3 relief_of(int entry, float a, float b)
{
  float relief = node_relief(entry);
  if (node_operation(entry) <= OPERATION_ENGRAVE) {
    vec3 rim = jointed_min(entry, relief - a, -b);
    return vec3(-rim.x, 1.0 - rim.z, rim.z);
  }
  // Where the two surfaces run side by side, the pipe's distance would be steeper by the root of 2.
  float away = max(length(vec2(a, b)), 1e-20);
  vec3 pipe = 0.70710678 * vec3(away - relief, a / away, b / away);
  // Beyond the blend it must keep up with both, or the bounds of core/shapes would not hold.
  return vec3(max(pipe.x, max(abs(a), abs(b)) - relief - node_blend(entry)), pipe.yz);
}

// Joins an operand to the result so far. Gives the new distance, the operand's share of the material, and the shares
// of its gradient and of the old one. Those are negative where a cut turns them round.
vec4 apply_operation(int entry, float a, float b)
{
  if (entry_is(entry, ENTRY_PLAIN)) {
    vec3 least = blended_min(a, b, node_blend(entry), false);
    return vec4(least, 1.0 - least.z);
  }
  int operation = node_operation(entry);
  float influence = node_influence(entry);
  float flip = adds(operation) ? 1.0 : -1.0;
  float facing = operation == OPERATION_SUBTRACT || is_relief(operation) ? flip : 1.0;
  if (a == RS_FAR) {
    return vec4(facing * b, 1.0, facing, 0.0);
  }
  vec3 operand = is_relief(operation) ? relief_of(entry, flip * a, b) : vec3(b, 0.0, 1.0);
  vec3 least = jointed_min(entry, flip * a, flip * facing * operand.x);
  vec4 result = vec4(flip * least.x, least.y, facing * least.z * operand.z, 1.0 - least.z * (1.0 - operand.y));
  if (operation == OPERATION_PAINT) {
    result = vec4(a, 1.0 - soft_step(-node_blend(entry), node_blend(entry), b), 0.0, 1.0);
  }
  else if (operation == OPERATION_MORPH) {
    result = vec4(b, 1.0, 1.0, 0.0);
  }
  return influence < 1.0 ? mix(vec4(a, 0.0, 0.0, 1.0), result, influence) : result;
}
