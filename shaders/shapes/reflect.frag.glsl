// Adds the reflections to what the camera sees. Rough ones are averaged over the block of pixels that shared their rays.

#include "shapes/surface.glsl"

uniform sampler2D t_surface;
uniform sampler2D t_color;
uniform sampler2D t_share;
uniform sampler2D t_reflections;
uniform bool u_is_scattered;

out vec4 o_color;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 surface = texelFetch(t_surface, pixel, 0);
  vec3 reflection = texelFetch(t_reflections, pixel, 0).rgb;
  float blur = u_is_scattered ? soft_step(0.02, 0.1, roughness_of(surface)) : 0.0;
  if (blur > 0.0) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 9; i++) {
      ivec2 tap = pixel + ivec2(i % 3, i / 3) - 1;
      vec4 other = pixel_texel(t_surface, tap);
      bool is_alike = onwards_of(other) == RAY_REFLECTS && abs(other.x - surface.x) <= 0.03 * abs(surface.x);
      sum += is_alike ? vec4(pixel_texel(t_reflections, tap).rgb, 1.0) : vec4(0.0);
    }
    reflection = mix(reflection, sum.rgb / sum.a, blur);
  }
  o_color = texelFetch(t_color, pixel, 0) + vec4(texelFetch(t_share, pixel, 0).rgb * reflection, 0.0);
}
