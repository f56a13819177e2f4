// Enlarges a picture of the shapes without mixing across their silhouettes.

#include "shapes/surface.glsl"

uniform sampler2D t_guide;  // the distance along each of the source's rays
uniform sampler2D t_source;
uniform vec2 u_scale;  // the source's size over the target's
uniform bool u_is_surface;  // then only its distance can be averaged, and half of a pixel must be covered

out vec4 o_value;

void main()
{
  vec2 place = gl_FragCoord.xy * u_scale - 0.5;
  ivec2 corner = ivec2(floor(place));
  float cover = 0.0;
  vec2 heaviest = vec2(0.0);  // the weight and the distance of the texel with the largest share
  ivec2 nearest = corner;
  for (int i = 0; i < 4; i++) {
    ivec2 tap = corner + ivec2(i & 1, i >> 1);
    vec4 guide = pixel_texel(t_guide, tap);
    vec2 tent = 1.0 - abs(vec2(tap) - place);
    float weight = has_hit(guide) ? tent.x * tent.y : 0.0;
    cover += weight;
    if (weight > heaviest.x) {
      heaviest = vec2(weight, guide.x);
      nearest = tap;
    }
  }
  if (cover <= (u_is_surface ? 0.5 : 0.0)) {
    o_value = vec4(u_is_surface ? RS_FAR : 0.0, 0.0, 0.0, 0.0);
    return;
  }
  vec4 sum = vec4(0.0);
  float total = 0.0;
  for (int i = 0; i < 4; i++) {
    ivec2 tap = corner + ivec2(i & 1, i >> 1);
    vec2 tent = 1.0 - abs(vec2(tap) - place);
    if (abs(pixel_texel(t_guide, tap).x - heaviest.y) <= 0.03 * abs(heaviest.y)) {
      sum += tent.x * tent.y * pixel_texel(t_source, tap);
      total += tent.x * tent.y;
    }
  }
  o_value = u_is_surface ? vec4(sum.x / total, pixel_texel(t_source, nearest).yzw) : sum / total;
}
