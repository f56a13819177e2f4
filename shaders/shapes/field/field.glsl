// Interprets a cell's list of entries, to find the distance at a point.
// Include material.glsl before this to have it find the material and the gradient too, on request.

#include "shapes/field/cells.glsl"
#include "shapes/field/groups.glsl"
#include "shapes/field/stack.glsl"

#ifdef WITH_MATERIAL
Material field_material;
float gradient_width;  // of the stencil; 0 for no gradient
vec3 field_gradient;
#define MIX_IN(material, gradient, joined) \
  if (wants_material && joined.y > 0.0) { field_material = mixed_material(field_material, material, joined.y); } \
  field_gradient = joined.w * field_gradient + joined.z * (gradient);
#else
#define MIX_IN(material, gradient, joined)
#define note_shape(entry, point, slope)
#define gradient_width 0.0
#define field_gradient vec3(0.0)
#endif

// The run so far, and the same for each open group.
vec3 field_point;
float field_result;
int field_depth;
vec4 outer_results[STACK_SIZE];
#ifdef WITH_MATERIAL
PackedMaterial outer_materials[STACK_SIZE];
vec3 outer_gradients[STACK_SIZE];
#endif

void join_sphere(int entry)
{
  float operand = sphere_distance(entry, field_point);
  vec3 least = blended_min(field_result, operand, node_blend(entry), false);
  vec4 joined = vec4(least, 1.0 - least.z);
  field_result = joined.x;
  MIX_IN(shape_material(entry, field_point), (field_point - node_centre(entry)) / max(operand + node_radius(entry), 1e-20), joined)
}

void begin_group(int entry)
{
#ifdef WITH_MATERIAL
  stack_push(outer_materials, field_depth, pack_material(field_material))
  stack_push(outer_gradients, field_depth, field_gradient)
#endif
  stack_push(outer_results, field_depth, vec4(field_point, field_result))
  field_depth++;
  field_point = enter_group(entry, field_point);
  field_result = RS_FAR;
}

// Joins a shape, or the end of a group.
void join_operand(int entry)
{
  bool is_group = closes_group(entry);
#ifdef CLOUDS
  cloud_color = vec3(0.0);  // or the last cloud's would be held in registers
  cloud_cutoff = RS_FAR;
  // Outside a branch, the compiler would hold these fields in registers until the join, whatever the shape.
  if (node_shape(shape_of(entry)) == CLOUD_SHAPE) {
    bool only_joins = node_operation(entry) == OPERATION_UNION && node_influence(entry) == 1.0;
    cloud_cutoff = only_joins ? field_result + joint_width(entry) : RS_FAR;
  }
#endif
  // The shape goes first, so that only one material is held in registers while it is evaluated.
  vec4 operand = is_group ? vec4(0.0) : shape_slope(shape_of(entry), field_point, gradient_width);
  note_shape(shape_of(entry), field_point, operand)
#ifdef WITH_MATERIAL
  Material members = field_material;
#endif
  if (is_group || wraps_shape(entry)) {
    operand = is_group ? vec4(field_gradient, field_result) : apply_shell(shape_of(entry), operand);
    field_depth--;
    vec4 saved;
    stack_pop(outer_results, field_depth, saved)
#ifdef DEFORMATIONS
    field_point = saved.xyz;
#endif
    operand = group_slope(entry, field_point, operand, gradient_width);
    field_result = saved.w;
#ifdef WITH_MATERIAL
    PackedMaterial outer;
    stack_pop(outer_materials, field_depth, outer)
    field_material = unpack_material(outer);
    stack_pop(outer_gradients, field_depth, field_gradient)
#endif
  }
  operand = apply_shell(entry, operand);
  vec4 joined = apply_operation(entry, field_result, operand.w);
  field_result = joined.x;
  MIX_IN(operand_material(shape_of(entry), is_group, members), operand.xyz, joined)
}

// Returns the distance at a point. Loops test at their end, here and elsewhere: a software GPU runs the turn in which a
// test at the head fails.
float field_distance(Cell cell, vec3 point)
{
  field_point = point;
  field_result = RS_FAR;
  field_depth = 0;
  int next = cell.first;
  int end = cell.first + cell.count;
  do {
    int entry = next < end ? list_entry(next) : ENTRY_NONE;
    // Runs of spheres take a short loop of their own, which reads a third of the texels.
    if (entry_is(entry, ENTRY_SPHERE)) {
      do {
        join_sphere(entry);
        entry = ++next < end ? list_entry(next) : ENTRY_NONE;
      } while (entry_is(entry, ENTRY_SPHERE));
    }
    if (opens_group(entry) || wraps_shape(entry)) {
      begin_group(entry);
    }
    if (!opens_group(entry) && entry != ENTRY_NONE) {
      join_operand(entry);
    }
  } while (++next < end);
#ifdef LATTICES
  field_result = clamp(field_result, -list_reach(cell, point), list_reach(cell, point));
#endif
  return field_result;
}
