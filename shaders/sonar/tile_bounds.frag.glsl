// Finds a sphere round the surface points of each tile.

#include "world/points.glsl"

out vec4 o_sphere;  // with a negative radius on the background

void main()
{
  ivec2 corner = ivec2(gl_FragCoord.xy) * TILE_SIZE;
  vec3 low = vec3(RS_FAR);
  vec3 high = vec3(-RS_FAR);
  for (int i = 0; i < TILE_SIZE * TILE_SIZE; i++) {
    vec4 point = point_at(corner + ivec2(i % TILE_SIZE, i / TILE_SIZE));
    low = point.w > 0.0 ? min(low, point.xyz) : low;
    high = point.w > 0.0 ? max(high, point.xyz) : high;
  }
  o_sphere = low.x <= high.x ? vec4(0.5 * (low + high), 0.5 * distance(low, high)) : vec4(-1.0);
}
