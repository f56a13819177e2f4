// The field at a table of points, for meshing.

#include "lib/probe.glsl"

uniform sampler2D t_positions;
uniform float u_width;  // of the gradient's stencil; 0 for distances alone

out vec4 o_field;  // gradient, distance
out vec4 o_color;

void main()
{
  o_field = probe(texelFetch(t_positions, ivec2(gl_FragCoord.xy), 0).xyz, u_width);
  o_color = field_material.color;
}
