// Unwraps one spot's distance maps by longitude and latitude, for the ring nodes: those of blockers, and of thin things.

#include "world/distance_maps.glsl"

uniform ivec2 u_first_maps;  // the second is negative if there are no thin things
uniform vec2 u_size;

out vec4 o_distances;

void main()
{
  vec2 angles = (gl_FragCoord.xy / u_size - 0.5) * vec2(RS_TAU, RS_PI);
  vec3 direction = vec3(cos(angles.y) * vec2(cos(angles.x), sin(angles.x)), sin(angles.y));
  float thin = u_first_maps.y < 0 ? RS_FAR : blocker_distance(u_first_maps.y, direction);
  o_distances = vec4(min(vec2(blocker_distance(u_first_maps.x, direction), thin), 1e9), 0.0, 1.0);
}
