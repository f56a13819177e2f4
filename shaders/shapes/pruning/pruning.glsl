// Runs a list at a cell's centre, and judges which entries matter within the cell.
// The rules follow Barbier et al., "Lipschitz Pruning: Hierarchical Simplification of Primitive-Based SDFs".
//
// They keep every operand of a slow approach, however far off it starts. So unions above a ceiling go too:
// see `_blend_reach` in core/shapes/compiling.py.

#include "shapes/field/groups.glsl"
#include "shapes/pruning/pools.glsl"
#include "shapes/pruning/verdicts.glsl"
#include "shapes/field/stack.glsl"

#define OUT_OF_REACH (0.5 * RS_FAR)  // a result so far whose operands were all above the ceiling

struct Pruning {
  int next_word;  // for the verdicts; negative if they have no room
  int word;
  int word_bits;  // in use
  float ceiling;
  vec3 point;
  float radius;
  float unfolded_radius;  // outside the open lattice
  int depth;
  int reshaping;  // open groups that do more than join, so that their members may matter at any distance
  int base;       // where the open group's members start in the new list
};

struct Pruned {
  float value;
  float change;  // the most by which the value differs anywhere in the cell
  float detail;
  int count;
};

Pruning pruning;
Pruned kept;
vec4 outer_results[STACK_SIZE];  // each open group's point and result so far
int outer_bases[STACK_SIZE];
float outer_changes[STACK_SIZE];

void store_word()
{
  if (pruning.next_word >= 0) {
    imageStore(i_verdicts, table_address(pruning.next_word++), vec4(float(pruning.word)));
  }
  pruning.word = 0;
  pruning.word_bits = 0;
}

void note_verdict(int verdict)
{
  pruning.word |= verdict << pruning.word_bits;
  pruning.word_bits += VERDICT_BITS;
  if (pruning.word_bits == WORD_BITS) {
    store_word();
  }
}

// A displaced distance is divided by its steepest slope. So it changes less across a cell, and more is dropped.
#ifdef DEFORMATIONS
#define result_change() kept.change

float operand_change(int entry, float members)
{
  float height = displacement_height(entry);
  float displaced = min(2.0 * height, (1.0 / node_distance_scale(entry) - 1.0) * pruning.radius);
  return height > 0.0 ? (pruning.radius + displaced) * node_distance_scale(entry) :
         is_warped(entry) ? pruning.radius : min(members, pruning.radius);
}
#else
#define result_change() pruning.radius
#define operand_change(entry, members) pruning.radius
#endif

bool is_above_ceiling(float operand)
{
  return operand >= pruning.ceiling && pruning.reshaping == 0;
}

int judge_sphere(int entry)
{
  float operand = sphere_distance(entry, pruning.point);
  float gap = operand - kept.value;
  float margin = node_blend(entry) + pruning.radius + result_change();
  int verdict = gap > margin || is_above_ceiling(operand) ? VERDICT_DROP : gap < -margin ? VERDICT_START : VERDICT_KEEP;
  if (verdict != VERDICT_DROP) {
    kept.count = verdict == VERDICT_START ? pruning.base : kept.count;
    kept.detail = kept.count == 0 ? node_detail(entry) : min(kept.detail, node_detail(entry));
    kept.change = pruning.radius;
    kept.value = blended_min(kept.value, operand, node_blend(entry), false).x;
    kept.count++;
  }
  kept.value = min(kept.value, OUT_OF_REACH);
  return verdict;
}

bool joins_plainly(int entry)
{
  return node_operation(entry) == OPERATION_UNION && node_influence(entry) == 1.0 && node_erosion(entry) == 0.0 &&
         node_shell(entry) == 0.0;
}

#ifdef MELTS
#define is_cut_by_floor(entry) (node_melt_part(entry) == MELT_WHOLE)
#else
#define is_cut_by_floor(entry) false
#endif

// Says whether a group's members may matter at any distance. A fold only moves the point, and a floor only takes away.
bool reshapes(int entry)
{
  return !entry_is(entry, ENTRY_CONVEX) && !((is_folded(entry) || is_cut_by_floor(entry)) && joins_plainly(entry));
}

// Says whether a group, which has just closed, has its members' distance throughout the cell.
bool only_joins(int entry, float members)
{
  float height = dot(pruning.point - node_centre(entry), node_axis_z(entry));
  bool is_clear_of_floor = is_cut_by_floor(entry) && members + height > 2.0 * pruning.radius && joins_plainly(entry);
  return entry_is(entry, ENTRY_CONVEX) || is_clear_of_floor;
}

void open_group(int entry)
{
  kept.count++;
  stack_push(outer_results, pruning.depth, vec4(pruning.point, kept.value))
  stack_push(outer_bases, pruning.depth, pruning.base)
  stack_push(outer_changes, pruning.depth, kept.change)
  pruning.depth++;
  pruning.reshaping += int(reshapes(entry));
  pruning.base = kept.count;
#ifdef LATTICES
  if (node_endless_axes(entry) != 0) {
    // Where the cell spans two periods, any of the copies may matter.
    pruning.unfolded_radius = pruning.radius;
    pruning.radius = spans_periods(entry, pruning.point, pruning.radius) ? 1e15 : pruning.radius;
  }
#endif
  pruning.point = enter_group(entry, pruning.point);
  pruning.radius *= is_warped(entry) ? node_warp_stretch(entry) : 1.0;
  kept.value = RS_FAR;
}

// Gives the group's distance.
float close_group(int entry)
{
  pruning.depth--;
  vec4 saved;
  stack_pop(outer_results, pruning.depth, saved)
  stack_pop(outer_bases, pruning.depth, pruning.base)
  stack_pop(outer_changes, pruning.depth, kept.change)
#ifdef DEFORMATIONS
  pruning.point = saved.xyz;
  pruning.radius /= node_warp_stretch(entry);
#endif
#ifdef LATTICES
  pruning.radius = node_endless_axes(entry) != 0 ? pruning.unfolded_radius : pruning.radius;
#endif
  float operand = leave_group(entry, pruning.point, kept.value);
  kept.value = saved.w;
  pruning.reshaping -= int(reshapes(entry));
  return operand;
}

// Returns the distance of a shape, with whatever deforms it alone.
float leaf_distance(int entry)
{
  vec3 inner = pruning.point;
  if (wraps_shape(entry)) {
    inner = enter_group(entry, pruning.point);
  }
  vec4 operand = shape_slope(shape_of(entry), inner, 0.0);
  if (wraps_shape(entry)) {
    return leave_group(entry, pruning.point, apply_shell(shape_of(entry), operand).w);
  }
  return operand.w;
}

// Judges a shape, or the end of a group.
int judge_operand(int entry)
{
  int position = kept.count;
  float operand;
  bool is_needless = false;  // as a group, if nothing stands before it
  float change = closes_group(entry) ? kept.change : pruning.radius;
  if (closes_group(entry)) {
    position = pruning.base - 1;
    float members = kept.value;
    operand = close_group(entry);
    is_needless = only_joins(entry, members);
  }
  else {
    operand = leaf_distance(entry);
  }
  if (closes_group(entry) || wraps_shape(entry)) {
    change = operand_change(entry, change);
  }
  int operation = node_operation(entry);
  operand = apply_shell(entry, vec4(operand)).w;

  float gap = operation == OPERATION_UNION     ? operand - kept.value :
              operation == OPERATION_SUBTRACT  ? kept.value + operand :
              operation == OPERATION_INTERSECT ? kept.value - operand :
              operation == OPERATION_PAINT     ? max(operand + pruning.radius, 0.0) :
                                                 -RS_FAR;
  if (is_relief(operation)) {
    float surface = adds(operation) ? kept.value : -kept.value;
    gap = max(relief_of(entry, surface, operand).x - surface, 0.0);  // it always needs what stands before it
  }
  float margin = joint_width(entry) + (operation > OPERATION_INTERSECT ? 2.0 * pruning.radius : change + result_change());
  bool starts = kept.value == RS_FAR || (gap < -margin && node_influence(entry) == 1.0);
  bool is_out_of_reach = operation == OPERATION_UNION ? is_above_ceiling(operand + pruning.radius - change) :
                                                        kept.value == OUT_OF_REACH && !starts;
  if (is_out_of_reach || (!starts && gap > margin)) {
    kept.count = position;
    kept.value = min(kept.value, OUT_OF_REACH);
    return VERDICT_DROP;
  }
  kept.change = starts || kept.value == OUT_OF_REACH ? change : max(kept.change, change);
  kept.value = apply_operation(entry, starts ? RS_FAR : kept.value, operand).x;
  kept.detail = min(kept.detail, node_detail(entry));
  bool dissolves = starts && is_needless;
  kept.count += (dissolves ? -1 : 1) - (starts ? position - pruning.base : 0);
  return dissolves ? VERDICT_DISSOLVE : starts ? VERDICT_START : VERDICT_KEEP;
}

// Runs a list, given by its first entry and its length. Stores the verdicts, and leaves the outcome in `kept`.
// Says whether it got to the end: Mesa 22 ends a shader's loops after 65,535 turns in all.
bool prune(ivec2 list, int first_word, vec3 centre, float radius, float ceiling)
{
  pruning.next_word = first_word;
  pruning.word = 0;
  pruning.word_bits = 0;
  pruning.ceiling = ceiling;
  pruning.point = centre;
  pruning.radius = radius;
  pruning.depth = 0;
  pruning.reshaping = 0;
  pruning.base = 0;
  kept.value = RS_FAR;
  kept.change = radius;
  kept.detail = RS_FAR;
  kept.count = 0;
  int next = list.x;
  int end = list.x + list.y;
  do {
    int entry = read_entry(next);
#ifdef GROUPS
    // Groups make the longest lists, and Mesa 22 counts a turn of an inner loop even where no thread enters it.
    int verdict = VERDICT_DROP;
    if (entry_is(entry, ENTRY_SPHERE)) {
      verdict = judge_sphere(entry);
    }
    else if (opens_group(entry)) {
      open_group(entry);
    }
    else {
      verdict = judge_operand(entry);
    }
    note_verdict(verdict);
#else
    if (entry_is(entry, ENTRY_SPHERE)) {
      do {
        note_verdict(judge_sphere(entry));
        entry = ++next < end ? read_entry(next) : ENTRY_NONE;
      } while (entry_is(entry, ENTRY_SPHERE));
    }
    if (entry != ENTRY_NONE) {
      note_verdict(judge_operand(entry));
    }
#endif
  } while (++next < end);
  if (pruning.word_bits > 0) {
    store_word();
  }
  return next >= end;
}
