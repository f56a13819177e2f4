// Finds how much of a wave gets past the blockers to a point.

#include "sonar/rings.glsl"
#include "world/distance_maps.glsl"

uniform int u_sight_taps;  // not a constant: unrolled, their loop takes too many registers
uniform float u_seed;

#define ALL_TAPS_FROM 0.4  // a fainter ring takes fewer taps, since its noise is fainter too

// What the tables say of one ring's line of sight. Several pixels can share it.
struct Sight {
  vec3 origin;
  vec3 eye;  // of its maps
  int first_map;
  int first_thin_map;
  float softness;
  int blockers;
  int carrier;
};

Sight sight_of(int ring)
{
  Sight sight;
  sight.origin = ring_origin(ring);
  sight.first_map = ring_first_map(ring);
  sight.eye = map_eye(max(sight.first_map, 0));
  sight.first_thin_map = ring_first_thin_map(ring);
  sight.softness = ring_shadow_softness(ring);
  sight.blockers = ring_blockers(ring);
  sight.carrier = ring_carrier(ring);
  return sight;
}

// A point that the wave may reach, and how to sample soft shadows there.
struct Target {
  vec3 offset;  // from the eye
  vec3 normal;
  float turn;  // of the taps
  int taps;
};

Target target_of(Sight sight, ivec2 pixel, vec3 point, vec3 normal, float brightness)
{
  Target target;
  target.offset = point - sight.eye;
  target.normal = normal;
  target.turn = RS_TAU * (pixel_noise(vec2(pixel) + 0.5) + u_seed);
  target.taps = int(ceil(float(u_sight_taps) * sqrt(clamp(brightness / ALL_TAPS_FROM, 1e-4, 1.0))));
  return target;
}

// The taps lie on the surface, but never farther along the wave's path, so none reaches through a wall.
float soft_visibility(int first_map, Target target, float angle)
{
  float reached = max(length(target.offset), 1e-20);
  vec3 direction = target.offset / reached;
  vec3 across = cross(target.normal, direction);
  across = dot(across, across) > 1e-6 ? normalize(across) : any_perpendicular(direction);
  vec3 along = cross(across, target.normal) * dot(target.normal, direction);
  float texel = 2.0 / float(u_map_size);  // as an angle
  vec3 lifted = target.offset + 1.5 * texel * reached * target.normal;

  // The spiral of `disc_point`, turned on from tap to tap.
  vec2 heading = turned(vec2(angle * reached * inversesqrt(float(target.taps)), 0.0), target.turn);
  float seen = 0.0;
  for (int tap = 0; tap < target.taps; tap++) {
    vec3 tapped = lifted + sqrt(float(tap) + 0.5) * (heading.x * across + heading.y * along);
    heading = turned(heading, GOLDEN_ANGLE);
    seen += step(cube_local(tapped).z * (1.0 - texel), blocker_depth(first_map, tapped));
  }
  return seen / float(target.taps);
}

// Returns how much of the wave gets past all but thin things, to a surface that is in these linked collections.
float past_broad_things(Sight sight, Target target, int links)
{
  float exposed = 1.0;
  // A face that is turned away is hidden outright: the map would draw its edge in steps.
  if ((sight.blockers == 0 || (links & sight.blockers) != 0) && (links & sight.carrier) == 0) {
    vec3 offset = target.offset + (sight.eye - sight.origin);
    float facing = -dot(target.normal, offset) / max(length(offset), 1e-20);
    float through_leaf = sight.first_thin_map >= 0 ? 1.0 - THIN_OPACITY : 0.0;
    exposed = max(soft_step(-0.15 - 2.0 * sight.softness, -0.05, facing), through_leaf);
  }
  if (exposed > 0.0) {
    exposed *= sight.softness > 0.0 ? soft_visibility(sight.first_map, target, sight.softness) :
                                      offset_visibility(sight.first_map, true, target.offset, target.normal, 1);
  }
  return exposed;
}

float thin_blur(Sight sight)
{
  return max(sight.softness, THIN_SOFTNESS);
}

float past_thin_things(Sight sight, Target target)
{
  return sight.first_thin_map >= 0 ? mix(1.0, soft_visibility(sight.first_thin_map, target, thin_blur(sight)), THIN_OPACITY) : 1.0;
}
