// The interpreter: the distance at a point, from a cell's list of entries.
// Include material.glsl before this to have it fill `field_material` too, on request.

#include "lib/cells.glsl"
#include "lib/groups.glsl"

#ifdef WITH_MATERIAL
Material field_material;
bool wants_material;
bool is_all_balls;   // then this is the exact gradient:
vec3 ball_gradient;
#define MIX_IN(operand, share) \
  if (wants_material && share > 0.0) { field_material = mixed_material(field_material, operand, share); }
#else
#define MIX_IN(operand, share)
#endif

float field_distance(Cell cell, vec3 position)
{
  vec4 outer[MAX_DEPTH];  // each open group's point and result so far
#ifdef WITH_MATERIAL
  Material outer_material[MAX_DEPTH];
#endif
  int depth = 0;
  vec3 point = position;
  float result = RS_FAR;
  int next = cell.first;
  int end = cell.first + cell.count;
  while (next < end) {
    // Runs of spheres take a short loop of their own, which reads a third of the texels.
    int entry = list_entry(next++);
    while (entry_is(entry, ENTRY_BALL)) {
      vec4 ball = node_texel(entry, 0);
      float operand = ball_distance(ball, point);
      vec3 joined = blended_min(result, operand, node_texel(entry, 1).x, false);
      result = joined.x;
      MIX_IN(node_material(entry), joined.y)
#ifdef WITH_MATERIAL
      ball_gradient = mix(ball_gradient, (point - ball.xyz) / max(operand + ball.w, 1e-20), joined.z);
#endif
      entry = next < end ? list_entry(next) : ENTRY_NONE;
      next++;
    }
    if (entry == ENTRY_NONE) {
      break;
    }
#ifdef WITH_MATERIAL
    is_all_balls = false;
#endif
    if (entry_is(entry, ENTRY_OPEN)) {
#ifdef WITH_MATERIAL
      outer_material[depth] = field_material;
#endif
      outer[depth++] = vec4(point, result);
      point = enter_group(entry, point);
      result = RS_FAR;
      continue;
    }
    float operand;
#ifdef WITH_MATERIAL
    Material material = field_material;
#endif
    if (entry_is(entry, ENTRY_CLOSE)) {
      vec4 saved = outer[--depth];
      point = saved.xyz;
      operand = leave_group(entry, point, result);
      result = saved.w;
#ifdef WITH_MATERIAL
      field_material = outer_material[depth];
#endif
    }
    else {
      operand = shape_distance(entry, point);
#ifdef WITH_MATERIAL
      material = node_material(entry);
#endif
    }
    vec4 finish = node_texel(entry, 6);
    vec2 joined = combined(entry, node_texel(entry, 1), finish.w, result, finished(operand, finish));
    result = joined.x;
    MIX_IN(material, joined.y)
  }
  return result;
}
