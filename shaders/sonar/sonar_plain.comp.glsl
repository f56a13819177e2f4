// Draws plain rings. Scenes without further looks pay for none.

#include "sonar/quads.glsl"

mat4 with_ring(mat4 below, int ring, Quad quad)
{
  vec4 color = vec4(ring_color(ring), 1.0);
  vec4 covers = quad_covers(ring, quad);
  return mat4(mix(below[0], color, covers.x), mix(below[1], color, covers.y),
              mix(below[2], color, covers.z), mix(below[3], color, covers.w));
}

void main()
{
  ivec2 tile = tile_of(tile_corner());
  if (tile.y > 0) {
    Quad quad = own_quad();
    mat4 lights = mat4(vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
    for_each_ring(tile, lights = with_ring(lights, ring, quad))
    lay_over(quad_pixel(0), lights[0]);
    lay_over(quad_pixel(1), lights[1]);
    lay_over(quad_pixel(2), lights[2]);
    lay_over(quad_pixel(3), lights[3]);
  }
}
