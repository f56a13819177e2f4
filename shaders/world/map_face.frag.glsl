// Stores the nearer of a mesh depth and a shape hit in its place among the distance maps.

#include "common/camera.glsl"

uniform sampler2D t_depth;
uniform sampler2D t_hits;
uniform bool u_has_meshes;
uniform bool u_has_shapes;
uniform ivec2 u_corner;

out vec4 o_depth;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy) - u_corner;
  float depth = u_has_meshes ? texelFetch(t_depth, pixel, 0).x : RS_FAR;
  float t = u_has_shapes ? pixel_texel(t_hits, pixel).x : RS_FAR;
  o_depth = vec4(t < RS_FAR ? min(t / length(camera_travel(pixel)), depth) : depth);
}
