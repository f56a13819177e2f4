// Hides creases where they crowd together, as in grass. Any remainder would add up over many pulses.

#include "common/helpers.glsl"

#define CROWD_TAPS 24

uniform sampler2D t_creases;
uniform float u_crowd_radius;  // in pixels

float outline_at(ivec2 pixel)
{
  float crease = pixel_texel(t_creases, pixel).x;
  float crowd = 0.0;
  for (int tap = 0; tap < CROWD_TAPS && crease > 0.0; tap++) {
    vec2 place = disc_point(tap, CROWD_TAPS, 0.0);
    crowd += pixel_texel(t_creases, ivec2(vec2(pixel) + 0.5 + u_crowd_radius * place)).x / float(CROWD_TAPS);
  }
  return crease * (1.0 - soft_step(0.25, 0.6, crowd));
}
