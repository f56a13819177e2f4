// Evaluates the field at a table of points, for meshing.

#include "shapes/field/probe.glsl"

uniform sampler2D t_positions;
uniform float u_width;  // of the gradient's stencil; 0 for distances alone

#ifdef SAMPLES_MATERIAL
out vec4 o_color;
out vec4 o_finish;
out vec4 o_rest;

void main()
{
  probe(texelFetch(t_positions, ivec2(gl_FragCoord.xy), 0).xyz, 0.0, true);
  o_color = field_material.color;
  o_finish = field_material.finish;
  o_rest = vec4(field_material.glass, field_material.node, 0.0);
}
#else
out vec4 o_slope;  // the gradient and the distance

void main()
{
  o_slope = probe(texelFetch(t_positions, ivec2(gl_FragCoord.xy), 0).xyz, u_width, false);
}
#endif
