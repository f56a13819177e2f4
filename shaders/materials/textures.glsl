// Defines Blender's image, checker and brick textures.

#include "materials/converters.glsl"
#include "materials/voronoi.glsl"

// The extensions are repeat, extend, clip and mirror.
vec4 extended_texel(sampler2D picture, vec2 texel, int extension)
{
  vec2 size = vec2(textureSize(picture, 0));
  vec2 centre = texel + 0.5;
  if (extension == 0) {
    centre = mod(centre, size);
  }
  else if (extension == 3) {
    centre = size - abs(mod(centre, 2.0 * size) - size);
  }
  vec2 inside = clamp(centre, vec2(0.5), size - 0.5);
  return extension == 2 && distance(inside, centre) > 0.0 ? vec4(0.0) : texelFetch(picture, ivec2(inside), 0);
}

vec3 picture_color(sampler2D picture, vec2 texel, int extension)
{
  // A picture of single values reads with an alpha of one, and a coloured one is stored with zero.
  vec4 stored = extended_texel(picture, texel, extension);
  return stored.w > 0.0 ? stored.xxx : stored.xyz;
}

vec3 texture_image(sampler2D picture, vec2 uv, int extension, bool is_smooth)
{
  vec2 place = uv * vec2(textureSize(picture, 0));
  if (!is_smooth) {
    return picture_color(picture, floor(place), extension);
  }
  vec2 corner = floor(place - 0.5);
  vec2 share = place - 0.5 - corner;
  vec3 color = vec3(0.0);
  for (int index = 0; index < 4; index++) {
    vec2 side = vec2(ivec2(index & 1, index >> 1));
    vec2 weights = mix(1.0 - share, share, side);
    color += weights.x * weights.y * picture_color(picture, corner + side, extension);
  }
  return color;
}

float texture_checker(vec3 point)
{
  // The nudge keeps a face that lies on a boundary from flickering.
  ivec3 cell = ivec3(floor((point + 0.000001) * 0.999999));
  return float((cell.x + cell.y + cell.z) & 1);
}

float brick_tint(ivec2 brick)
{
  uint seed = (uint((brick.y << 16) + (brick.x & 0xffff)) + 1013u) & 0x7fffffffu;
  seed = (seed >> 13u) ^ seed;
  return float((seed * (seed * seed * 60493u + 19990303u) + 1376312589u) & 0x7fffffffu) / 2147483648.0;
}

// Returns how much mortar there is, and the brick's tint.
// `sizes` has the width, the height, the mortar and its smoothness; `rows` the offset and squash, each with its period.
vec2 texture_brick(vec2 point, vec4 sizes, vec4 rows)
{
  int row = int(floor(point.y / sizes.y));
  float width = sizes.x * (abs(row) % int(rows.w) == 0 ? rows.z : 1.0);
  float along = point.x + (abs(row) % int(rows.y) == 0 ? width * rows.x : 0.0);
  int column = int(floor(along / width));
  vec2 inside = vec2(along - width * float(column), point.y - sizes.y * float(row));
  float margin = min(min(inside.x, inside.y), min(width - inside.x, sizes.y - inside.y));
  float mortar = margin < sizes.z ? soft_step(0.0, sizes.w, 1.0 - margin / sizes.z) : 0.0;
  return vec2(mortar, brick_tint(ivec2(column, row)));
}
