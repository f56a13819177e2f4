// Defines Worley's cells, with the hashes of Blender's Voronoi Texture.

#include "common/helpers.glsl"
#include "materials/hashes.glsl"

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

// Returns one of the 9 or 27 cells around the point.
vec3 neighbour_cell(Cells cells, int index)
{
  return floor(cells.point) + vec3(ivec3(index % 3, index / 3 % 3, cells.dimensions == 3 ? index / 9 : 1) - 1);
}

// Returns the offset from the point to a cell's feature point.
vec3 to_feature(Cells cells, vec3 cell)
{
  vec3 offset = cell - cells.point + cell_hash(cells, cell) * cells.randomness;
  return vec3(offset.xy, cells.dimensions == 3 ? offset.z : 0.0);
}

// Returns the nearest cell and its distance. The metrics are Euclidean, Manhattan and Chebyshev.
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
