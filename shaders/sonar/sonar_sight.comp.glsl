// Draws plain rings with line of sight. Each goes straight into the picture, since no registers are left for a sum.

#include "sonar/line_of_sight.glsl"
#include "sonar/quads.glsl"

uniform bool u_mirrored;
uniform int u_quad_pixels;  // not a constant: unrolled, their loop takes long to compile

#define FAINTEST_RING (1.0 / 512.0)
#define CLOSE_BY 0.25  // of the radius of a shadow's blur
#define COPLANAR 0.1   // the sine of an angle

// Picks a column without an index, which would move the matrix out of the registers.
vec4 column_of(mat4 columns, int index)
{
  return index == 0 ? columns[0] : index == 1 ? columns[1] : index == 2 ? columns[2] : columns[3];
}

void draw_ring(int ring, Quad quad)
{
  vec4 color = vec4(ring_color(ring), 1.0);
  vec4 covers = quad_covers(ring, quad);
  float peak = max(max(color.r, color.g), max(color.b, 1.0));
  Sight sight = sight_of(ring);
  // The shadows of thin things are blurred widely, so a pixel close by on the same surface takes over the last one.
  int last = -1;
  float thin = 1.0;
  for (int index = 0; index < u_quad_pixels; index++) {
    float cover = covers.x;
    covers = covers.yzwx;
    if (sight.first_map >= 0 && cover * peak < FAINTEST_RING) {
      cover = 0.0;
    }
    else if (sight.first_map >= 0) {
      vec4 point = column_of(quad.points, index);
      vec3 normal = surface_normal(column_of(quad.steps_x, index).xyz, column_of(quad.steps_y, index).xyz);
      Target target = target_of(sight, quad_pixel(index), point.xyz, u_mirrored ? -normal : normal, cover * peak);
      cover *= past_broad_things(sight, target, int(point.w) / POINT_LINKS);
      vec3 apart = column_of(quad.points, last).xyz - sight.eye - target.offset;
      bool is_close = last >= 0 && length(apart) < CLOSE_BY * thin_blur(sight) * length(target.offset);
      if (cover > 0.0 && !(is_close && abs(dot(apart, target.normal)) < COPLANAR * length(apart))) {
        thin = past_thin_things(sight, target);
        last = index;
      }
      cover *= thin;
    }
    lay_over(quad_pixel(index), cover * color);
  }
}

void main()
{
  ivec2 tile = tile_of(tile_corner());
  if (tile.y > 0) {
    Quad quad = own_quad();
    for_each_ring(tile, draw_ring(ring, quad))
  }
}
