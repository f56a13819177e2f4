// Dims creases where they crowd together, so that grass and foliage do not turn solid.

#include "common/helpers.glsl"

#define CROWD_TAPS 24

uniform sampler2D t_creases;
uniform float u_radius;  // in pixels

out vec4 o_outline;

void main()
{
  float crease = texelFetch(t_creases, ivec2(gl_FragCoord.xy), 0).x;
  float crowd = 0.0;
  for (int tap = 0; tap < CROWD_TAPS && crease > 0.0; tap++) {
    vec2 place = turned(vec2(sqrt((float(tap) + 0.5) / float(CROWD_TAPS)), 0.0), 2.39996 * float(tap));
    crowd += pixel_texel(t_creases, ivec2(gl_FragCoord.xy + u_radius * place)).x / float(CROWD_TAPS);
  }
  o_outline = vec4(crease * mix(1.0, 0.1, soft_step(0.25, 0.7, crowd)));
}
