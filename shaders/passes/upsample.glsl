// Enlarges a picture of the shapes without mixing across their silhouettes.

#include "lib/common.glsl"

uniform sampler2D t_hits;
uniform sampler2D t_source;
uniform vec2 u_scale;  // the source's size over the target's
uniform bool u_nearest;
uniform float u_least_cover;  // of the four texels round a pixel, for it to be a hit

out vec4 o_value;

void main()
{
  vec2 place = gl_FragCoord.xy * u_scale - 0.5;
  ivec2 corner = ivec2(floor(place));
  vec4 weights;
  vec4 depths;
  int best = 0;
  for (int i = 0; i < 4; i++) {
    ivec2 tap = corner + ivec2(i & 1, i >> 1);
    vec2 hit = pixel_texel(t_hits, tap).xy;
    vec2 tent = 1.0 - abs(vec2(tap) - place);
    weights[i] = tent.x * tent.y * abs(hit.y);
    depths[i] = hit.x;
    best = weights[i] > weights[best] ? i : best;
  }
  o_value = vec4(0.0);
  if (dot(weights, vec4(1.0)) <= u_least_cover) {
    return;
  }
  float total = 0.0;
  for (int i = 0; i < 4; i++) {
    bool joins = u_nearest ? i == best : abs(depths[i] - depths[best]) <= 0.03 * abs(depths[best]);
    if (joins && weights[i] > 0.0) {
      o_value += weights[i] * pixel_texel(t_source, corner + ivec2(i & 1, i >> 1));
      total += weights[i];
    }
  }
  o_value /= total;
  o_value.w = u_nearest ? round(o_value.w) : o_value.w;
}
