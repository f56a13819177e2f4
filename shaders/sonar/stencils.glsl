// The images of patterns. Each is a chain of ever coarser squares: see core/sonar/stencils.py.

#include "common/helpers.glsl"

uniform sampler2D t_stencils;

float stencil_level(int stencil, vec2 place, int level)
{
  int finest = 1 << (2 * STENCIL_SHIFT);
  int side = 1 << (STENCIL_SHIFT - level);
  int first = stencil * ((4 * finest - 1) / 3) + 4 * (finest - side * side) / 3;
  vec2 position = fract(place) * float(side) - 0.5;
  float sum = 0.0;
  for (int corner = 0; corner < 4; corner++) {
    ivec2 tap = ivec2(floor(position)) + ivec2(corner & 1, corner >> 1);
    vec2 tent = 1.0 - abs(vec2(tap) - position);
    sum += tent.x * tent.y * table_texel(t_stencils, first + (tap.y & (side - 1)) * side + (tap.x & (side - 1))).x;
  }
  return sum;
}

// The image repeats at whole numbers.
float stencil_cover(int stencil, vec2 place, float blur)
{
  float level = clamp(log2(max(blur, 1e-9)) + float(STENCIL_SHIFT - 1), 0.0, float(STENCIL_SHIFT) - 1e-3);
  return mix(stencil_level(stencil, place, int(level)), stencil_level(stencil, place, int(level) + 1), fract(level));
}
