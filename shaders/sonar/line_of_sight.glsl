// Finds how much of a wave gets past the blockers to a point.

#include "sonar/rings.glsl"
#include "world/distance_maps.glsl"

uniform int u_sight_taps;  // not a constant: unrolled, their loop takes too many registers
uniform float u_seed;

// The taps lie on the surface, but never farther along the wave's path, so none reaches through a wall.
float soft_visibility(int first_map, vec3 point, vec3 normal, float angle)
{
  vec3 offset = point - map_eye(first_map);
  float reached = max(length(offset), 1e-20);
  vec3 direction = offset / reached;
  vec3 across = cross(normal, direction);
  across = dot(across, across) > 1e-6 ? normalize(across) : any_perpendicular(direction);
  vec3 along = cross(across, normal) * dot(normal, direction);
  float texel = 2.0 * reached / float(u_map_size);
  offset += 1.5 * texel * normal;

  float turn = RS_TAU * (pixel_noise(gl_FragCoord.xy) + u_seed);
  float seen = 0.0;
  for (int tap = 0; tap < u_sight_taps; tap++) {
    vec2 place = disc_point(tap, u_sight_taps, turn);
    vec3 tapped = offset + angle * reached * (place.x * across + place.y * along);
    seen += step(length(tapped) - texel, blocker_distance(first_map, tapped));
  }
  return seen / float(u_sight_taps);
}

float line_of_sight(int ring, vec3 point, vec3 normal)
{
  float softness = ring_shadow_softness(ring);
  float seen = softness > 0.0 ? soft_visibility(ring_first_map(ring), point, normal, softness) :
                                map_visibility(ring_first_map(ring), true, point, normal, 1);
  if (seen > 0.0 && ring_first_thin_map(ring) >= 0) {
    seen *= mix(1.0, soft_visibility(ring_first_thin_map(ring), point, normal, max(softness, THIN_SOFTNESS)), THIN_OPACITY);
  }
  return seen;
}
