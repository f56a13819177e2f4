// Takes the grid's pixels out of what the camera sees, for reflections to start from.

#include "shapes/shading/pixel_grid.glsl"

uniform sampler2D t_surface;
uniform sampler2D t_beyond;

out vec4 o_surface;
out vec4 o_beyond;

void main()
{
  ivec2 pixel = grid_pixel(ivec2(gl_FragCoord.xy), textureSize(t_surface, 0));
  o_surface = texelFetch(t_surface, pixel, 0);
  o_beyond = texelFetch(t_beyond, pixel, 0);
}
