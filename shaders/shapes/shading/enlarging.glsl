// Enlarges a picture that was drawn coarser with a quadratic B-spline, whose edges are soft.

#include "common/helpers.glsl"

uniform sampler2D t_color;
uniform vec2 u_color_scale;  // its size over the target's

vec4 enlarged_color(vec2 pixel)
{
  vec2 place = pixel * u_color_scale;
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 9; i++) {
    ivec2 tap = ivec2(place) + ivec2(i % 3, i / 3) - 1;
    vec2 away = abs(vec2(tap) + 0.5 - place);
    vec2 spline = mix(0.75 - away * away, 0.5 * (1.5 - away) * (1.5 - away), step(0.5, away));
    sum += spline.x * spline.y * pixel_texel(t_color, tap);
  }
  return sum;
}
