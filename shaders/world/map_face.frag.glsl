// Stores the nearer of a mesh depth and a shape hit in its place among the distance maps.

#include "common/camera.glsl"

uniform sampler2D t_depth;
uniform sampler2D t_hits;
uniform ivec2 u_corner;

out vec4 o_depth;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy) - u_corner;
  float t = pixel_texel(t_hits, pixel).x;
  float shape_depth = t < RS_FAR ? t / length(camera_travel(pixel)) : RS_FAR;
  o_depth = vec4(min(pixel_texel(t_depth, pixel).x, shape_depth));
}
