// Resamples the viewport's depth between pixel centres, for the samples that smooth edges against meshes.

#include "common/helpers.glsl"

uniform sampler2D t_depth;
uniform vec2 u_shift;

out vec4 o_depth;

void main()
{
  ivec2 pixel = ivec2(floor(gl_FragCoord.xy + u_shift));
  vec2 rest = gl_FragCoord.xy + u_shift - vec2(pixel) - 0.5;
  o_depth = pixel_texel(t_depth, pixel);
  float own = o_depth.x;
  for (int axis = 0; axis < 2 && own < RS_FAR; axis++) {
    ivec2 along = ivec2(1 - axis, axis);
    float forwards = pixel_texel(t_depth, pixel + along).x - own;
    float backwards = own - pixel_texel(t_depth, pixel - along).x;
    // The gentler side is the one on the same surface.
    float slope = abs(forwards) < abs(backwards) ? forwards : backwards;
    o_depth.x += forwards * sign(backwards) > 0.0 ? slope * rest[axis] : 0.0;
  }
}
