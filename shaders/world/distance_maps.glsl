// Tests whether a light or an emitter can see a point, from the depth maps of render/world/distance_maps.py.

#include "common/helpers.glsl"

uniform sampler2D t_maps;
uniform sampler2D t_map_views;
uniform int u_map_size;

vec4 map_texel(int map, int slot)
{
  return table_texel(t_map_views, map * MAP_TEXELS + slot);
}

// Returns the map that holds this direction, of six that see all round.
int cube_face(vec3 direction)
{
  vec3 size = abs(direction);
  int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
  return 2 * axis + (direction[axis] < 0.0 ? 1 : 0);
}

vec3 map_local(int map, vec3 offset)
{
  return vec3(dot(offset, map_right(map)), dot(offset, map_up(map)), dot(offset, map_forward(map)));
}

ivec2 map_corner(int map)
{
  int columns = textureSize(t_maps, 0).x / u_map_size;
  return ivec2(map % columns, map / columns) * u_map_size;
}

// Returns how far six maps see in a direction.
float blocker_distance(int first_map, vec3 direction)
{
  int map = first_map + cube_face(direction);
  vec3 local = map_local(map, direction);
  ivec2 texel = clamp(ivec2((0.5 * local.xy / local.z + 0.5) * float(u_map_size)), 0, u_map_size - 1);
  return texelFetch(t_maps, map_corner(map) + texel, 0).x * (length(local) / local.z);
}

// Returns the visibility, from 0 for hidden to 1. `spread` is the filter's radius in texels.
float map_visibility(int first_map, bool all_round, vec3 point, vec3 normal, int spread)
{
  float zoom = map_zoom(first_map);
  bool is_perspective = map_is_perspective(first_map);
  vec3 offset = point - map_eye(first_map);
  float texel = 2.0 * (is_perspective ? length(offset) : 1.0) / (zoom * float(u_map_size));
  // Lifted clear of the filter's reach, so that no surface shadows itself, however flat the light falls.
  offset += normal * texel * (1.5 * float(spread));

  int map = first_map + (all_round ? cube_face(offset) : 0);
  vec3 local = map_local(map, offset);
  vec2 place = local.xy * zoom / (is_perspective ? local.z : 1.0);
  if (!all_round && max(abs(place.x), abs(place.y)) > 1.0) {
    return 1.0;
  }
  place = (0.5 * place + 0.5) * float(u_map_size) - 0.5;
  ivec2 corner = map_corner(map);

  vec2 seen = vec2(0.0);
  for (int i = 0; i < 4 * spread * spread; i++) {
    ivec2 tap = ivec2(floor(place)) + ivec2(i % (2 * spread), i / (2 * spread)) + 1 - spread;
    vec2 tent = float(spread) - abs(vec2(tap) - place);
    float depth = texelFetch(t_maps, corner + clamp(tap, 0, u_map_size - 1), 0).x;
    seen += vec2(step(local.z - 0.5 * texel, depth), 1.0) * tent.x * tent.y;
  }
  return seen.x / seen.y;
}
