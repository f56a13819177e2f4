// Holds one function for each row of core/shapes/modifiers.py, which also bounds how steep each is.
// `p` is relative to the operand's centre, in world units, with z along the deform axis.
// A warp is given a point of the deformed shape, and returns where that point was before.

#include "shapes/field/program.glsl"

// Returns a distance from the centre that stays under the radius. Beyond a sphere, warps grow too steep. So a point's
// distance from the centre is eased towards its radius, with no kink that would crease a blend. The operand lies in the
// part that is left as it is.
float soft_clamp_radius(float radius, float away)
{
  float room = (1.0 - WARP_CORE) * radius;
  float excess = max(away - WARP_CORE * radius, 0.0);
  return min(away, WARP_CORE * radius) + room * excess / (room + excess);
}

vec3 warp_taper(int entry, vec3 p)
{
  float taper = node_taper(entry);
  vec2 across = p.xy / (1.0 - abs(taper) * unit_clamp(0.5 + sign(taper) * p.z / node_taper_length(entry)));
  return vec3(across * soft_clamp_radius(node_radius(entry), length(across)) / max(length(across), 1e-20), p.z);
}

vec3 warp_twist(int entry, vec3 p)
{
  return vec3(turned(p.xy, -node_twist(entry) * p.z), p.z);
}

vec3 warp_bend(int entry, vec3 p)
{
  vec2 bent = turned(p.xz, node_bend(entry) * p.z);
  return vec3(bent.x, p.y, bent.y);
}

// Sums three gyroids, each turned against the last. core/shapes/noise.py has their sizes.
float displace_noise(int entry, vec3 p)
{
  mat3 tumble = mat3(vec3(0.0, 0.8, 0.6), vec3(-0.8, 0.36, -0.48), vec3(-0.6, -0.48, 0.64));
  vec3 frequencies = NOISE_FREQUENCIES;
  vec3 first = tumble * (p * node_noise_frequency(entry)) + 1.3;
  vec3 second = tumble * first;
  vec3 third = tumble * second;
  vec3 octaves = vec3(gyroid(first * frequencies.x), gyroid(second * frequencies.y), gyroid(third * frequencies.z));
  return dot(octaves, NOISE_AMPLITUDES);
}
