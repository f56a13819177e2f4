// Judges, for each cell of one level, which entries of its parent's list matter within it, and asks for their room.
// The cell has its parent's list until write_lists.comp.glsl gives it its own.

#include "shapes/patching/changes.glsl"
#include "shapes/pruning/places.glsl"
#include "shapes/pruning/pruning.glsl"

// A deformed shape costs as much as three others.
#ifdef DEFORMATIONS
#define UNSPLIT_SHAPES 1.0
#else
#define UNSPLIT_SHAPES float(UNSPLIT_ENTRIES)
#endif
// Spheres are so cheap that longer lists of them pay.
#define UNSPLIT_SPHERES 8.0
// The more cells a level has, the fewer rays meet each to repay its split.
#define CELLS_PER_UNSPLIT_ENTRY 25000.0

uniform float u_reach;  // distances are exact this far from the surface
uniform float u_blend_reach;
uniform bool u_may_split;

bool is_worth_splitting(bool among_spheres)
{
  float crowding = float(level_items()) / CELLS_PER_UNSPLIT_ENTRY;
  float longest = among_spheres ? max(UNSPLIT_SPHERES, crowding) : max(UNSPLIT_SHAPES, 0.5 * crowding);
  return u_may_split && abs(kept.value) <= u_half_size * CELL_RADIUS && kept.count > int(longest) &&
         2.0 * u_half_size > kept.detail * SIDE_PER_DETAIL;
}

// Returns how large the result may be anywhere in a patch's cell, for the change to leave no trace there.
float unchanged_below(vec3 centre, float radius)
{
  float nearest = RS_FAR;
  for (int ball = min(u_ball_count - 1, 1); ball >= 0 && ball < u_ball_count; ball++) {
    nearest = min(nearest, (distance(centre, ball_centre(ball)) - ball_radius(ball) - radius) / ball_slack(ball));
  }
  return nearest;
}

// Stores a cell's texel, and returns its request. That keeps twice the entries, plus 1 if the cell has children.
vec4 prune_cell(int item, Place place)
{
  float radius = u_half_size * CELL_RADIUS;  // the most that any distance changes within the cell
#ifdef MESHES
  radius *= GRID_STEEPNESS;
#endif
  vec4 parent = imageLoad(i_cells, table_address(place.parent));
  int inherited = int(abs(parent.y));
  vec4 texel = vec4(parent.xy, parent.z - sign(parent.z) * radius, 0.0);
  bool runs = abs(texel.z) <= 2.0 * radius + u_reach;
  bool may_share = u_ball_count > 0 && u_side > 0 && runs;
  bool is_shared = may_share && u_level > 1 && abs(parent.z) + 2.0 * radius < unchanged_below(place.centre, radius);
  int entries = 0;
  bool splits = false;
  if (runs && !is_shared) {
    // Within the cell the result stays under the parent's plus two radii, and an operand falls by at most one.
    float ceiling = u_level > 1 ? min(parent.z + 3.0 * radius + u_blend_reach, OUT_OF_REACH) : OUT_OF_REACH;
    int first_word = first_verdict_word(item, place, inherited);
    if (!prune(ivec2(parent.x, inherited), first_word, place.centre, radius, ceiling)) {
      imageStore(i_ledger, ivec2(0, 1), vec4(1.0));
    }
    is_shared = may_share && abs(kept.value) + radius < unchanged_below(place.centre, radius);
    // Dense cells a little farther out get lists too, or their children would know next to no clearance.
    bool needs_list = abs(kept.value) <= radius * (u_side > 0 ? 1.5 : 1.0) + u_reach && kept.count != inherited;
    entries = needs_list && first_word >= 0 && !is_shared ? kept.count : 0;
    splits = is_worth_splitting(parent.y < 0.0) && !is_shared;
    texel.z = kept.value;
  }
  if (is_shared) {
    texel = imageLoad(i_cells, table_address(place.cell - u_root));
  }
  imageStore(i_cells, table_address(place.cell), texel);
  bool has_children = splits || (u_side > 0 && u_side < TOP_CELLS);
  bool children_run = has_children && abs(texel.z) <= 1.501 * radius + u_reach;
  int words = children_run ? 8 * verdict_words(entries > 0 ? entries : int(abs(texel.y))) : 0;
  return vec4(ivec4(entries, int(splits), words, 2 * entries + int(children_run)));
}

void main()
{
  int item = invocation();
  do {
    if (invocation() < u_invocations && item < level_items()) {
      Place place = place_of(item);
      vec4 request = vec4(0.0);
      if (place.parent >= 0) {
        request = prune_cell(item, place);
      }
      imageStore(i_requests, table_address(item), request);
    }
    item += u_invocations;
  } while (item < level_items());
}
