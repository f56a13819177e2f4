// The shapes among the meshes: themselves where they are in front, and elsewhere their shadows and ghosts.

#include "lib/common.glsl"

uniform sampler2D t_points;
uniform sampler2D t_hits;
uniform sampler2D t_color;
uniform sampler2D t_shadows;
uniform sampler2D t_finishes;
uniform vec2 u_ghost;  // the opacity of hidden shapes, and of those that are selected

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  int flags = int(texelFetch(t_points, pixel, 0).w);
  o_color = (flags & POINT_MESH) != 0 ? pixel_texel(t_shadows, pixel) : vec4(0.0);
  if (texelFetch(t_hits, pixel, 0).y != 0.0) {
    float opacity = (flags & POINT_SHAPE) != 0 ? 1.0 : mix(u_ghost.x, u_ghost.y, pixel_texel(t_finishes, pixel).w);
    o_color = mix(o_color, texelFetch(t_color, pixel, 0), opacity);
  }
}
