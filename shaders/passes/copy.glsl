// Draws a picture again, weighted.

uniform sampler2D t_source;
uniform float u_weight;

out vec4 o_value;

void main()
{
  o_value = u_weight * texelFetch(t_source, ivec2(gl_FragCoord.xy), 0);
}
