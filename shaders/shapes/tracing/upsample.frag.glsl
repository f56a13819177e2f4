// Enlarges the surface of shapes that were drawn coarser, without mixing depths across their silhouettes.
// A pixel that is under half covered is a miss, but keeps the distance in y, for the soft rim of the colour.

#include "shapes/tracing/surface.glsl"

uniform sampler2D t_surface;
uniform vec2 u_scale;  // its size over the target's

out vec4 o_surface;

void main()
{
  vec2 place = gl_FragCoord.xy * u_scale - 0.5;
  ivec2 corner = ivec2(floor(place));
  vec4 distances = vec4(0.0);
  vec4 weights = vec4(0.0);
  float heaviest = 0.0;
  o_surface = vec4(RS_FAR, 0.0, 0.0, 0.0);
  for (int i = 0; i < 4; i++) {
    ivec2 tap = corner + ivec2(i & 1, i >> 1);
    vec4 surface = pixel_texel(t_surface, tap);
    vec2 tent = 1.0 - abs(vec2(tap) - place);
    float weight = has_hit(surface) ? tent.x * tent.y : 0.0;
    distances = vec4(distances.yzw, has_hit(surface) ? surface.x : 0.0);
    weights = vec4(weights.yzw, weight);
    if (weight > heaviest) {
      heaviest = weight;
      o_surface = surface;
    }
  }
  if (dot(weights, vec4(1.0)) <= 0.5) {
    o_surface = vec4(RS_FAR, has_hit(o_surface) ? o_surface.x : 0.0, 0.0, 0.0);
    return;
  }
  weights *= step(abs(distances - o_surface.x), vec4(0.03 * abs(o_surface.x)));
  o_surface.x = dot(weights, distances) / dot(weights, vec4(1.0));
}
