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
  return size.x >= max(size.y, size.z) ? int(direction.x < 0.0) :
         size.y >= size.z              ? 2 + int(direction.y < 0.0) :
                                         4 + int(direction.z < 0.0);
}

vec3 map_local(int map, vec3 offset)
{
  return vec3(dot(offset, map_right(map)), dot(offset, map_up(map)), dot(offset, map_forward(map)));
}

// In floats, since dividing integers is slow.
ivec2 map_corner(int map)
{
  float columns = float(textureSize(t_maps, 0).x) / float(u_map_size);
  float row = floor((float(map) + 0.5) / columns);
  return ivec2(round(vec2(float(map) - row * columns, row))) * u_map_size;
}

// Returns a direction as its face sees it. The same as `map_local` for six maps, but it reads no table.
vec3 cube_local(vec3 direction)
{
  vec3 size = abs(direction);
  vec3 sides = sign(direction);
  return size.x >= max(size.y, size.z) ? vec3(-sides.x * direction.y, direction.z, size.x) :
         size.y >= size.z              ? vec3(sides.y * direction.x, direction.z, size.y) :
                                         vec3(-sides.z * direction.x, direction.y, size.z);
}

// Returns how deep six maps see in a direction, along the axis of its face.
float blocker_depth(int first_map, vec3 direction)
{
  vec3 local = cube_local(direction);
  ivec2 texel = clamp(ivec2((0.5 * local.xy / local.z + 0.5) * float(u_map_size)), 0, u_map_size - 1);
  return texelFetch(t_maps, map_corner(first_map + cube_face(direction)) + texel, 0).x;
}

float blocker_distance(int first_map, vec3 direction)
{
  return blocker_depth(first_map, direction) * (length(direction) / cube_local(direction).z);
}

// Returns the visibility at an offset from the eye, from 0 for hidden to 1. `spread` is the filter's radius in texels.
float offset_visibility(int first_map, bool all_round, vec3 offset, vec3 normal, int spread)
{
  float zoom = all_round ? 1.0 : map_zoom(first_map);
  bool is_perspective = all_round || map_is_perspective(first_map);
  float texel = 2.0 * (is_perspective ? length(offset) : 1.0) / (zoom * float(u_map_size));
  // Lifted clear of the filter's reach, so that no surface shadows itself, however flat the light falls.
  offset += normal * texel * (1.5 * float(spread));

  int map = first_map + (all_round ? cube_face(offset) : 0);
  vec3 local = all_round ? cube_local(offset) : map_local(map, offset);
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

float map_visibility(int first_map, bool all_round, vec3 point, vec3 normal, int spread)
{
  return offset_visibility(first_map, all_round, point - map_eye(first_map), normal, spread);
}
