// Gives each cell of one level what prune.comp.glsl asked for: a list of the entries that it kept, and children.

#include "shapes/pruning/places.glsl"

uniform bool u_has_groups;

// Copies the kept entries, and says whether all are spheres. It goes backwards, so that it meets each verdict before
// the entries that it hides.
bool copy_kept(ivec2 source, int first_word, ivec2 target)
{
  int index = source.y;
  int word = 0;
  int word_start = index;  // the entry of its lowest verdict
  int position = target.y;
  int shared_flags = ENTRY_SPHERE;
  bool is_hidden = false;
  ivec2 outer = ivec2(0);  // a bit for each group round the entry: whether it stays, and whether it hides the rest
  do {
    if (index <= word_start) {
      word_start = (index - 1) / WORD_VERDICTS * WORD_VERDICTS;
      word = int(imageLoad(i_verdicts, table_address(first_word + word_start / WORD_VERDICTS)).x);
    }
    // Only the ends of a group matter when they are dropped.
    index = u_has_groups ? index - 1 : word_start + max(findMSB(word), 0) / VERDICT_BITS;
    int shift = (index - word_start) * VERDICT_BITS;
    int verdict = is_hidden ? VERDICT_DROP : word >> shift;
    word &= (1 << shift) - 1;

    int entry = read_entry(source.x + index);
    bool stays = verdict == VERDICT_KEEP || verdict == VERDICT_START;
    is_hidden = is_hidden || verdict >= VERDICT_START;
    if ((entry & ENTRY_CLOSE) != 0) {
      outer = (outer << 1) | ivec2(int(stays), int(is_hidden));
      is_hidden = verdict == VERDICT_DROP;
    }
    else if ((entry & ENTRY_OPEN) != 0) {
      stays = (outer.x & 1) != 0;
      is_hidden = (outer.y & 1) != 0;
      outer >>= 1;
    }
    if (stays) {
      shared_flags &= entry;
      imageStore(i_lists, table_address(target.x + --position), vec4(float(entry)));
    }
  } while (position > 0 && index > 0);
  return shared_flags != 0;
}

void write_cell(int item, int entries, bool has_children)
{
  Place place = place_of(item);
  vec3 room = granted_room(item);
  vec4 texel = imageLoad(i_cells, table_address(place.cell));
  // Without room the cell keeps its parent's list, which is slower and just as exact.
  bool has_room = entries == 0 || room.x + float(entries) <= u_capacity.x;
  if (entries > 0 && has_room) {
    ivec2 source = ivec2(abs(texel.xy));
    bool is_all_spheres = copy_kept(source, first_verdict_word(item, place, source.y), ivec2(int(room.x), entries));
    texel.xy = vec2(room.x, float(is_all_spheres ? -entries : entries));
  }
  has_room = has_room && room.z + float(8 * verdict_words(int(abs(texel.y)))) <= u_capacity.z;
  bool is_parent_of_dense = u_side > 0 && u_side < TOP_CELLS;
  if (has_children && (is_parent_of_dense || room.y < u_capacity.y)) {
    int family = is_parent_of_dense ? place.cell - u_root : u_dense_cells + int(room.y);
    imageStore(i_verdict_starts, table_address(family), vec4(has_room ? room.z : -1.0));
    if (!is_parent_of_dense) {
      imageStore(i_blocks, table_address(int(room.y)), vec4(place.centre, has_room ? float(place.cell) : -1.0));
      texel.w = has_room ? float(u_root + u_dense_cells) + 8.0 * room.y : 0.0;
    }
  }
  imageStore(i_cells, table_address(place.cell), texel);
}

void main()
{
  int item = invocation();
  if (item == 0) {
    open_next_level();
  }
  do {
    bool is_item = invocation() < u_invocations && item < level_items();
    int asked = is_item ? int(imageLoad(i_requests, table_address(item)).w) : 0;
    if (asked != 0) {
      write_cell(item, asked >> 1, (asked & 1) != 0);
    }
    item += u_invocations;
  } while (item < level_items());
}
