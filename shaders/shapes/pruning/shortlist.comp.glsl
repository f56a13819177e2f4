// Gives each cell of the first level the entries whose bounding spheres are near enough to matter there.
//
// Pruning runs through a list in order, on one thread. This test needs no order, so each invocation takes one
// chunk of the program in one cell. core/shapes/culling.py says why it is safe.

#include "shapes/pruning/pools.glsl"
#include "shapes/pruning/verdicts.glsl"

#define CHUNK (2 * WORD_BITS)  // its verdicts are one bit each

layout(r32f) uniform image2D i_ceilings;  // for each part of each cell: the result stays below this at the centre

uniform sampler2D t_entries;
uniform sampler2D t_bounds;
uniform bool u_finds_ceilings;  // the step before asking and writing
uniform bool u_writes;
uniform int u_ceiling_parts;  // of the program; 0 if it needs no shortlists
uniform int u_root_first;     // of a list that needs no shortlists
uniform int u_root_count;     // negative if all are spheres
uniform int u_entry_count;    // with those of the list for outside the cube
uniform int u_first_entry;    // that is free for the cells' lists
uniform int u_side;
uniform float u_half_size;
uniform float u_blend_reach;

vec4 bound_texel(int index, int slot)
{
  return table_texel(t_bounds, index * BOUND_TEXELS + slot);
}

vec3 centre_of(int cell)
{
  return vec3(2 * dense_place(cell, u_side) + 1 - u_side) * u_half_size;
}

void find_ceiling(int item)
{
  vec3 centre = centre_of(item / u_ceiling_parts);
  float ceiling = RS_FAR;
  for (int index = item % u_ceiling_parts; index < abs(u_root_count); index += u_ceiling_parts) {
    ceiling = min(ceiling, distance(centre, bound_centre(index)) + bound_allowance(index));
  }
  imageStore(i_ceilings, table_address(item), vec4(ceiling));
}

void start_tree(int item)
{
  int cells = u_side * u_side * u_side;
  if (item < cells * u_ceiling_parts) {
    find_ceiling(item);
  }
  if (item < cells) {
    // Until it has a shortlist, a cell has the whole list.
    imageStore(i_cells, table_address(u_root + item), vec4(float(u_root_first), float(u_root_count), 0.0, 0.0));
  }
  // The whole program heads the pool of lists, for cells that get no list of their own.
  for (int index = item; index < u_entry_count; index += u_items) {
    imageStore(i_lists, table_address(index), table_texel(t_entries, index));
  }
  if (item == 0) {
    imageStore(i_ledger, ivec2(0, 0), vec4(float(u_first_entry), 0.0, 0.0, 0.0));
    imageStore(i_ledger, ivec2(1, 0), vec4(float(u_first_entry), 0.0, 0.0, 0.0));
    imageStore(i_ledger, ivec2(0, 1), vec4(0.0));
  }
}

void request_room(int item, int cell, ivec2 chunk)
{
  float ceiling = RS_FAR;
  for (int part = 0; part < u_ceiling_parts; part++) {
    ceiling = min(ceiling, imageLoad(i_ceilings, table_address(cell * u_ceiling_parts + part)).x);
  }
  // Within the cell the result rises by at most its radius, and an operand falls by as much.
  ceiling += 2.0 * u_half_size * CELL_RADIUS + u_blend_reach;
  vec3 centre = centre_of(cell);
  ivec2 bits = ivec2(0);
  for (int index = chunk.x; index < chunk.y; index++) {
    float nearest = (distance(centre, bound_centre(index)) - bound_radius(index)) / bound_slack(index);
    int place = index - chunk.x;
    int bit = int(nearest < ceiling) << (place % WORD_BITS);
    bits |= place < WORD_BITS ? ivec2(bit, 0) : ivec2(0, bit);
  }
  imageStore(i_verdicts, table_address(2 * item), vec4(float(bits.x)));
  imageStore(i_verdicts, table_address(2 * item + 1), vec4(float(bits.y)));
  imageStore(i_requests, table_address(item), vec4(float(bitCount(bits.x) + bitCount(bits.y)), 0.0, 0.0, 0.0));
}

void write_list(int item, int cell, ivec2 chunk, ivec2 cell_items)
{
  float end = granted_room(cell_items.y).x;
  if (end > u_capacity.x) {
    return;
  }
  int target = int(granted_room(item).x);
  if (item == cell_items.x) {
    vec2 own = vec2(float(target), (end - float(target)) * sign(float(u_root_count)));
    imageStore(i_cells, table_address(u_root + cell), vec4(own, 0.0, 0.0));
  }
  for (int word = 0; word < 2; word++) {
    for (int bits = int(imageLoad(i_verdicts, table_address(2 * item + word)).x); bits != 0; bits &= bits - 1) {
      imageStore(i_lists, table_address(target++), table_texel(t_entries, chunk.x + word * WORD_BITS + findLSB(bits)));
    }
  }
}

void main()
{
  int item = invocation();
  if (item >= u_items) {
    return;
  }
  int chunks = u_items / (u_side * u_side * u_side);
  int cell = item / chunks;
  int first = item % chunks * CHUNK;
  ivec2 chunk = ivec2(first, min(first + CHUNK, abs(u_root_count)));
  if (u_finds_ceilings) {
    start_tree(item);
  }
  else if (!u_writes) {
    request_room(item, cell, chunk);
  }
  else {
    write_list(item, cell, chunk, ivec2(cell, cell + 1) * chunks);
    if (item == 0) {
      open_next_level();
    }
  }
}
