// Finds the exact distance to a closed outline, through the grid that core/sources/curves.py builds.

#include "sources/table.glsl"

bool turns_left(vec2 first, vec2 second)
{
  return first.x * second.y > first.y * second.x;
}

float outline_distance(int table, vec2 point)
{
  vec3 grid = source_texel(table).xyz;
  vec2 corner = 0.5 * grid.xy * grid.z;
  vec2 within = clamp(point, -corner, corner);
  vec2 index = min(floor((within + corner) / grid.z), grid.xy - 1.0);
  vec3 cell = source_texel(table + 1 + int(index.y * grid.x + index.x)).xyz;
  // Whether the cell's anchor is inside is known. Each segment between it and the point changes that.
  vec2 anchor = (index + OUTLINE_ANCHOR) * grid.z - corner - within;

  float nearest_squared = RS_FAR;
  bool inside = cell.z > 0.5;
  int end = table + int(cell.x) + int(cell.y);
  for (int segment = table + int(cell.x); segment < end; segment++) {
    vec4 ends = source_texel(segment) - within.xyxy;
    vec2 span = ends.zw - ends.xy;
    bool crossed = turns_left(anchor, ends.xy) != turns_left(anchor, ends.zw) &&
                   turns_left(span, anchor - ends.xy) != turns_left(ends.xy, span);
    inside = inside != crossed;
    vec2 nearest = ends.xy + span * unit_clamp(-dot(ends.xy, span) / max(dot(span, span), 1e-30));
    nearest_squared = min(nearest_squared, dot(nearest, nearest));
  }
  return inside ? -sqrt(nearest_squared) : sqrt(nearest_squared + dot(point - within, point - within));
}
