// Brings fog that was drawn coarser back to the size of the view.

#include "shapes/shading/enlarging.glsl"

out vec4 o_color;

void main()
{
  o_color = enlarged_color(gl_FragCoord.xy);
}
