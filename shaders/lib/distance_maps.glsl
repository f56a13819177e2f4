// Tests whether a light or an emitter can see a point, from the depth maps of render/distance_maps.py.

#include "lib/common.glsl"

uniform sampler2D t_maps;
uniform sampler2D t_map_views;  // per map: right, up and forward with the eye in w; zoom and perspective
uniform int u_map_size;

// The map that holds this direction, of six that see all round.
int cube_face(vec3 direction)
{
  vec3 size = abs(direction);
  int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
  return 2 * axis + (direction[axis] < 0.0 ? 1 : 0);
}

// From 0, hidden, to 1. `spread` is the filter's radius in texels.
float map_visibility(int first_map, bool all_round, vec3 point, vec3 normal, int spread)
{
  vec3 eye = vec3(table_texel(t_map_views, 4 * first_map).w,
                  table_texel(t_map_views, 4 * first_map + 1).w,
                  table_texel(t_map_views, 4 * first_map + 2).w);
  vec2 lens = table_texel(t_map_views, 4 * first_map + 3).xy;
  vec3 offset = point - eye;
  float texel = 2.0 * (lens.y > 0.0 ? length(offset) : 1.0) / (lens.x * float(u_map_size));
  // Lifted clear of the filter's reach, so that no surface shadows itself, however flat the light falls.
  offset += normal * texel * (1.5 * float(spread));

  int map = first_map + (all_round ? cube_face(offset) : 0);
  vec3 local = vec3(dot(offset, table_texel(t_map_views, 4 * map).xyz),
                    dot(offset, table_texel(t_map_views, 4 * map + 1).xyz),
                    dot(offset, table_texel(t_map_views, 4 * map + 2).xyz));
  vec2 place = local.xy * lens.x / (lens.y > 0.0 ? local.z : 1.0);
  if (!all_round && max(abs(place.x), abs(place.y)) > 1.0) {
    return 1.0;
  }
  place = (0.5 * place + 0.5) * float(u_map_size) - 0.5;
  int columns = textureSize(t_maps, 0).x / u_map_size;
  ivec2 corner = ivec2(map % columns, map / columns) * u_map_size;

  vec2 seen = vec2(0.0);
  for (int i = 0; i < 4 * spread * spread; i++) {
    ivec2 tap = ivec2(floor(place)) + ivec2(i % (2 * spread), i / (2 * spread)) + 1 - spread;
    vec2 tent = float(spread) - abs(vec2(tap) - place);
    float depth = texelFetch(t_maps, corner + clamp(tap, 0, u_map_size - 1), 0).x;
    seen += vec2(step(local.z - 0.5 * texel, depth), 1.0) * tent.x * tent.y;
  }
  return seen.x / seen.y;
}
