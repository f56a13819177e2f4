// Unwraps one spot's distance maps by longitude and latitude, for native sonar: those of blockers, and of thin things.

#include "world/distance_maps.glsl"

uniform ivec2 u_first_maps;  // the second is negative if there are no thin things
uniform vec4 u_area;         // its corner and size in the target

out vec4 o_distances;

void main()
{
  vec2 angles = ((gl_FragCoord.xy - u_area.xy) / u_area.zw - 0.5) * vec2(RS_TAU, RS_PI);
  vec3 direction = vec3(cos(angles.y) * vec2(cos(angles.x), sin(angles.x)), sin(angles.y));
  float thin = u_first_maps.y < 0 ? RS_FAR : blocker_distance(u_first_maps.y, direction);
  // Half floats hold no more.
  o_distances = vec4(min(vec2(blocker_distance(u_first_maps.x, direction), thin), 6e4), 0.0, 1.0);
}
