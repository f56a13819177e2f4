// Covers a rectangle of the target.

uniform vec4 u_region;  // its corners, from -1 to 1

in vec2 quad_corner;

void main()
{
  gl_Position = vec4(mix(u_region.xy, u_region.zw, quad_corner), 0.0, 1.0);
}
