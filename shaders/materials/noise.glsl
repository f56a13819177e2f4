// Defines Perlin's improved noise, with the hashes and scales of Blender's Noise Texture.

#include "materials/hashes.glsl"

// Returns Perlin's quintic.
float node_fade(float share)
{
  return share * share * share * (share * (share * 6.0 - 15.0) + 10.0);
}

float signed_by(float value, uint bit)
{
  return bit != 0u ? -value : value;
}

// Returns a corner's pseudo-random gradient, dotted with the offset from it. Scaled so that the noise spans -1 to 1.
float corner_slope(uint hash, vec4 p, int dimensions)
{
  if (dimensions == 1) {
    return 0.25 * signed_by(float(1u + (hash & 7u)), hash & 8u) * p.x;
  }
  if (dimensions == 2) {
    vec2 pair = (hash & 4u) == 0u ? p.xy : p.yx;
    return 0.6616 * (signed_by(pair.x, hash & 1u) + signed_by(2.0 * pair.y, hash & 2u));
  }
  if (dimensions == 3) {
    uint edge = hash & 15u;
    float second = edge < 4u ? p.y : edge == 12u || edge == 14u ? p.x : p.z;
    return 0.982 * (signed_by(edge < 8u ? p.x : p.y, hash & 1u) + signed_by(second, hash & 2u));
  }
  uint side = hash & 31u;
  return 0.8344 * (signed_by(side < 24u ? p.x : p.y, hash & 1u) + signed_by(side < 16u ? p.y : p.z, hash & 2u) +
                   signed_by(side < 8u ? p.z : p.w, hash & 4u));
}

float perlin_noise(vec4 point, int dimensions)
{
  vec4 inside = fract(point);
  vec4 faded = vec4(node_fade(inside.x), node_fade(inside.y), node_fade(inside.z), node_fade(inside.w));
  faded *= step(vec4(1.0, 2.0, 3.0, 4.0), vec4(float(dimensions)));
  float sum = 0.0;
  for (int index = 0; index < (1 << dimensions); index++) {
    ivec4 corner = ivec4(index, index >> 1, index >> 2, index >> 3) & 1;
    vec4 weights = mix(1.0 - faded, faded, vec4(corner));
    uint hash = hash_words(ivec4(floor(point)) + corner, dimensions);
    sum += weights.x * weights.y * weights.z * weights.w * corner_slope(hash, inside - vec4(corner), dimensions);
  }
  return sum;
}

// Returns the sum of the octaves, and that sum over their weights. A fractional detail fades the last one in.
vec2 fractal_noise(vec4 point, int dimensions, float detail, float roughness, float lacunarity)
{
  float octaves = clamp(detail, 0.0, 15.0) + 1.0;
  float sum = 0.0;
  float weights = 0.0;
  float weight = 1.0;
  vec2 result = vec2(0.0);
  for (int octave = 0; float(octave) < octaves; octave++) {
    sum += weight * perlin_noise(point, dimensions);
    weights += weight;
    result = mix(result, vec2(sum, sum / weights), vec2(min(octaves - float(octave), 1.0)));
    weight *= max(roughness, 0.0);
    point *= lacunarity;
  }
  return result;
}

// Returns an offset that is far enough for the noise there to be unrelated.
vec4 noise_offset(int seed, int dimensions)
{
  vec4 offset = vec4(0.0);
  for (int axis = 0; axis < dimensions; axis++) {
    offset[axis] = 100.0 + 100.0 * hash_floats(vec4(float(seed), float(axis), 0.0, 0.0), min(dimensions, 2));
  }
  return offset;
}

vec4 distorted(vec4 point, int dimensions, float distortion)
{
  vec4 moved = point;
  for (int axis = 0; axis < dimensions && distortion != 0.0; axis++) {
    moved[axis] += distortion * perlin_noise(point + noise_offset(axis, dimensions), dimensions);
  }
  return moved;
}
