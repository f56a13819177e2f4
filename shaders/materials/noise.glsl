// Perlin's improved noise and Worley's cells, with the hashes and scales of Blender's texture nodes.

#include "materials/converters.glsl"
#include "materials/hashes.glsl"

float signed_by(float value, uint bit)
{
  return bit != 0u ? -value : value;
}

// A corner's pseudo-random gradient, dotted with the offset from it. Scaled so that the noise spans -1 to 1.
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

// The sum of the octaves, and that sum over their weights. A fractional detail fades the last one in.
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

// Far enough for the noise there to be unrelated.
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

struct Cells {
  vec3 point;
  int dimensions;
  float randomness;
  bool uses_pcg;
};

Cells voronoi_cells(vec3 point, int dimensions, float randomness, bool uses_pcg)
{
  Cells cells;
  cells.point = vec3(point.xy, dimensions == 3 ? point.z : 0.0);
  cells.dimensions = dimensions;
  cells.randomness = unit_clamp(randomness);
  cells.uses_pcg = uses_pcg;
  return cells;
}

vec3 cell_hash(Cells cells, vec3 cell)
{
  if (cells.uses_pcg) {
    return hash_pcg(ivec3(cell), cells.dimensions);
  }
  vec4 first = cells.dimensions == 3 ? vec4(cell, 1.0) : vec4(cell.xy, 1.0, 0.0);
  vec4 second = cells.dimensions == 3 ? vec4(cell, 2.0) : vec4(cell.xy, 2.0, 0.0);
  return vec3(hash_floats(first, cells.dimensions), hash_floats(first, cells.dimensions + 1),
              hash_floats(second, cells.dimensions + 1));
}

vec3 voronoi_color(Cells cells, vec3 cell)
{
  return cells.uses_pcg ? hash_pcg(ivec3(cell), 3) : cell_hash(cells, cell);
}

// One of the 9 or 27 cells around the point.
vec3 neighbour_cell(Cells cells, int index)
{
  return floor(cells.point) + vec3(ivec3(index % 3, index / 3 % 3, cells.dimensions == 3 ? index / 9 : 1) - 1);
}

// From the point to a cell's feature point.
vec3 to_feature(Cells cells, vec3 cell)
{
  vec3 offset = cell - cells.point + cell_hash(cells, cell) * cells.randomness;
  return vec3(offset.xy, cells.dimensions == 3 ? offset.z : 0.0);
}

// The nearest cell and its distance. The metrics are Euclidean, Manhattan and Chebyshev.
vec4 voronoi_nearest(Cells cells, int metric)
{
  vec4 nearest = vec4(RS_FAR);
  for (int index = 0; index < (cells.dimensions == 3 ? 27 : 9); index++) {
    vec3 cell = neighbour_cell(cells, index);
    vec3 span = abs(to_feature(cells, cell));
    float apart = metric == 0 ? length(span) : metric == 1 ? span.x + span.y + span.z : max(span.x, max(span.y, span.z));
    if (apart < nearest.w) {
      nearest = vec4(cell, apart);
    }
  }
  return nearest;
}

float voronoi_edge_distance(Cells cells)
{
  vec3 nearest = to_feature(cells, voronoi_nearest(cells, 0).xyz);
  float least = RS_FAR;
  for (int index = 0; index < (cells.dimensions == 3 ? 27 : 9); index++) {
    vec3 other = to_feature(cells, neighbour_cell(cells, index));
    if (distance(other, nearest) > 0.01) {
      least = min(least, dot(0.5 * (nearest + other), normalize(other - nearest)));
    }
  }
  return least;
}
