// Samples the images of patterns. Each is a chain of ever coarser squares: see core/sonar/pattern_images.py.

#include "common/helpers.glsl"

uniform sampler2D t_pattern_images;

float pattern_image_level(int pattern_image, vec2 place, int level)
{
  int finest = 1 << (2 * PATTERN_IMAGE_SHIFT);
  int side = 1 << (PATTERN_IMAGE_SHIFT - level);
  int first = pattern_image * ((4 * finest - 1) / 3) + 4 * (finest - side * side) / 3;
  vec2 position = fract(place) * float(side) - 0.5;
  float sum = 0.0;
  for (int corner = 0; corner < 4; corner++) {
    ivec2 tap = ivec2(floor(position)) + ivec2(corner & 1, corner >> 1);
    vec2 tent = 1.0 - abs(vec2(tap) - position);
    sum += tent.x * tent.y * table_texel(t_pattern_images, first + (tap.y & (side - 1)) * side + (tap.x & (side - 1))).x;
  }
  return sum;
}

// The image repeats at whole numbers.
float pattern_image_cover(int pattern_image, vec2 place, float blur)
{
  float level = clamp(log2(max(blur, 1e-9)) + float(PATTERN_IMAGE_SHIFT - 1), 0.0, float(PATTERN_IMAGE_SHIFT) - 1e-3);
  return mix(pattern_image_level(pattern_image, place, int(level)), pattern_image_level(pattern_image, place, int(level) + 1), fract(level));
}
