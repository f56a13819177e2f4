// Runs a list at a cell's centre, and keeps the entries that matter within the cell.
// The rules follow Barbier et al., "Lipschitz Pruning: Hierarchical Simplification of Primitive-Based SDFs".
//
// They keep every operand of a slow approach, however far off it starts. So unions above a ceiling go too:
// see `_blend_reach` in core/shapes/compiling.py.

#include "shapes/field/groups.glsl"
#include "shapes/pruning/pools.glsl"
#include "shapes/field/stack.glsl"

#define OUT_OF_REACH (0.5 * RS_FAR)  // a result so far whose operands were all above the ceiling

struct Pruning {
  int next;
  int end;
  int target;    // where the new list goes
  int capacity;  // 0 to count only
  float ceiling;
  vec3 point;
  float radius;
  float unfolded_radius;  // outside the open lattice
  int depth;
  int reshaping;  // open groups that do more than join, so that their members may matter at any distance
  int base;       // where the open group's members start in the new list
  int outermost;  // where the outermost open operand began
};

struct Pruned {
  float value;
  float change;  // the most by which the value differs anywhere in the cell
  float detail;
  int count;
  int first_other;  // the position of the first entry that is no sphere
  int begin;        // the last outermost operand that hides all before it
  int dissolved;    // the closing entry of that operand, if it is a group that need not stay one
};

Pruning pruning;
Pruned kept;
vec4 outer_results[STACK_SIZE];  // each open group's point and result so far
int outer_bases[STACK_SIZE];
float outer_changes[STACK_SIZE];

void write_entry(int position, int entry)
{
  // Whatever lands beyond the final count is dropped again later in the list.
  if (position < pruning.capacity) {
    imageStore(i_lists, table_address(pruning.target + position), vec4(float(entry)));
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

void prune_sphere(int entry)
{
  float operand = sphere_distance(entry, pruning.point);
  float gap = operand - kept.value;
  float margin = node_blend(entry) + pruning.radius + result_change();
  if (gap <= margin && !is_above_ceiling(operand)) {
    if (gap < -margin) {
      kept.count = pruning.base;
      kept.begin = pruning.depth == 0 ? pruning.next : kept.begin;
      kept.dissolved = pruning.depth == 0 ? -1 : kept.dissolved;
    }
    kept.detail = kept.count == 0 ? node_detail(entry) : min(kept.detail, node_detail(entry));
    kept.change = pruning.radius;
    kept.value = blended_min(kept.value, operand, node_blend(entry), false).x;
    kept.first_other = kept.count <= kept.first_other ? pruning.end : kept.first_other;
    write_entry(kept.count++, entry);
  }
  kept.value = min(kept.value, OUT_OF_REACH);
}

// Says whether a group does more than join its members. A fold only moves the point. Its members' distances still join
// the result as they are.
bool reshapes(int entry)
{
  bool joins_plainly = node_operation(entry) == OPERATION_UNION && node_influence(entry) == 1.0 && node_erosion(entry) == 0.0;
  return !entry_is(entry, ENTRY_CONVEX) && !(is_folded(entry) && joins_plainly);
}

void open_group(int entry)
{
  kept.count = entry_is(entry, ENTRY_START) ? pruning.base : kept.count;
  kept.first_other = min(kept.first_other, kept.count);
  write_entry(kept.count++, entry);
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

// Drops all that stands before an operand in its group. Its first entry is at `position` in the new list.
void start_at(int entry, int position)
{
  bool is_group = closes_group(entry);
  if (pruning.depth == 0 && pruning.capacity == 0) {
    // The writing run will begin here, so only this operand's own entries count.
    bool dissolves = is_group && entry_is(entry, ENTRY_CONVEX);
    kept.count -= dissolves ? position + 2 : position;
    kept.begin = dissolves ? pruning.outermost + 1 : pruning.outermost;
    kept.dissolved = dissolves ? pruning.next : -1;
  }
  else if (is_group) {
    // Its members are written already: the next level drops what stands before them.
    write_entry(position, (entry ^ ENTRY_CLOSE) | ENTRY_OPEN);
  }
  else {
    kept.count = pruning.base;
  }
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

// Keeps or drops a shape, or the end of a group.
void prune_operand(int entry)
{
  int position = kept.count;
  float operand;
  float change = closes_group(entry) ? kept.change : pruning.radius;
  if (closes_group(entry)) {
    position = pruning.base - 1;
    operand = close_group(entry);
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
  bool starts = entry_is(entry, ENTRY_START) || kept.value == RS_FAR || (gap < -margin && node_influence(entry) == 1.0);
  bool is_out_of_reach = operation == OPERATION_UNION ? is_above_ceiling(operand + pruning.radius - change) :
                                                        kept.value == OUT_OF_REACH && !starts;
  if (is_out_of_reach || (!starts && gap > margin)) {
    kept.count = starts ? pruning.base : position;
    kept.value = starts ? OUT_OF_REACH : kept.value;
    return;
  }
  int marked = starts ? entry | ENTRY_START : entry;
  kept.change = starts || kept.value == OUT_OF_REACH ? change : max(kept.change, change);
  kept.value = apply_operation(marked, kept.value, operand).x;
  kept.detail = min(kept.detail, node_detail(entry));
  if (starts) {
    start_at(marked, position);
  }
  kept.first_other = min(kept.first_other, kept.count);
  write_entry(kept.count++, marked);
}

// Runs the entries from `kept.begin` to `pruning.end`, and leaves the outcome in `kept`.
void prune(vec3 centre, float radius)
{
  int dissolved = kept.dissolved;
  pruning.next = kept.begin;
  pruning.outermost = kept.begin;
  pruning.point = centre;
  pruning.radius = radius;
  pruning.depth = 0;
  pruning.reshaping = 0;
  pruning.base = 0;
  kept.value = RS_FAR;
  kept.change = radius;
  kept.detail = RS_FAR;
  kept.count = 0;
  kept.first_other = pruning.end;
  do {
    int entry = read_entry(pruning.next);
#ifdef GROUPS
    // Groups make the longest lists, and Mesa 22 counts a turn of an inner loop even where no thread enters it.
    if (entry_is(entry, ENTRY_SPHERE)) {
      prune_sphere(entry);
      entry = ENTRY_NONE;
    }
#else
    if (entry_is(entry, ENTRY_SPHERE)) {
      do {
        prune_sphere(entry);
        entry = ++pruning.next < pruning.end ? read_entry(pruning.next) : ENTRY_NONE;
      } while (entry_is(entry, ENTRY_SPHERE));
    }
#endif
    if (entry != ENTRY_NONE && pruning.next != dissolved) {
      pruning.outermost = pruning.depth == 0 ? pruning.next : pruning.outermost;
      if (opens_group(entry)) {
        open_group(entry);
      }
      else {
        prune_operand(entry);
      }
    }
  } while (++pruning.next < pruning.end);
}
