// Exact distance to a closed outline, through the grid that core/curves.py builds.

#include "lib/common.glsl"

uniform sampler2D t_outlines;

bool is_left_of(vec2 point, vec2 from, vec2 to)
{
  return (to.x - from.x) * (point.y - from.y) > (to.y - from.y) * (point.x - from.x);
}

float outline_distance(int table, vec2 point)
{
  vec3 grid = table_texel(t_outlines, table).xyz;
  vec2 corner = 0.5 * grid.xy * grid.z;
  vec2 within = clamp(point, -corner, corner);
  vec2 index = min(floor((within + corner) / grid.z), grid.xy - 1.0);
  vec3 cell = table_texel(t_outlines, table + 1 + int(index.y * grid.x + index.x)).xyz;
  vec2 anchor = (index + OUTLINE_ANCHOR) * grid.z - corner;

  float nearest = RS_FAR;
  bool inside = cell.z > 0.5;
  for (int i = 0; i < int(cell.y); i++) {
    vec4 ends = table_texel(t_outlines, table + int(cell.x) + i);
    nearest = min(nearest, flat_segment_distance(within, ends.xy, ends.zw));
    bool crossed = is_left_of(ends.xy, anchor, within) != is_left_of(ends.zw, anchor, within) &&
                   is_left_of(anchor, ends.xy, ends.zw) != is_left_of(within, ends.xy, ends.zw);
    inside = inside != crossed;
  }
  return inside ? -nearest : length(vec2(nearest, distance(point, within)));
}
