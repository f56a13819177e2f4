// Draws a picture again, so that the blend mode can combine it with the target.

uniform sampler2D t_source;
uniform ivec2 u_corner;  // where the source lies in the target

out vec4 o_value;

void main()
{
  o_value = texelFetch(t_source, ivec2(gl_FragCoord.xy) - u_corner, 0);
}
