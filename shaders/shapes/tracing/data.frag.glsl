// Writes the depth and normal passes, of the shapes alone.

#include "world/nearest.glsl"

out vec4 o_data;  // normal, depth

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = shown_shape_depth(pixel);
  o_data = depth < RS_FAR ? vec4(normal_of(pixel_texel(t_surface, pixel)), depth) : vec4(0.0, 0.0, 0.0, 1e10);
}
