// Flat colour, and the diagnostic views.

#include "lib/common.glsl"

uniform sampler2D t_hits;
uniform sampler2D t_normals;
uniform sampler2D t_colors;
uniform int u_shading;
uniform vec2 u_distances;  // those that show as white and as black

out vec4 o_color;
out vec4 o_mirror;
out vec4 o_assumed;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 hit = texelFetch(t_hits, pixel, 0);
  if (hit.y == 0.0) {
    discard;
  }
  vec4 material = texelFetch(t_colors, pixel, 0);
  vec3 color = material.rgb;
  if (u_shading == SHADING_NORMALS) {
    color = 0.5 * normalize(texelFetch(t_normals, pixel, 0).xyz) + 0.5;
  }
  else if (u_shading == SHADING_DISTANCE) {
    color = vec3(pow(unit_clamp((u_distances.y - hit.x) / (u_distances.y - u_distances.x)), 2.2));
  }
  else if (u_shading == SHADING_STEPS) {
    float heat = log2(hit.z) / 6.0;  // blue for one step, through green, to red for 64
    color = clamp(1.5 - abs(4.0 * unit_clamp(heat) - vec3(3.5, 2.0, 0.5)), 0.0, 1.0);
  }
  o_color = vec4(color, 1.0);
  o_mirror = vec4(vec3(material.a), 0.0);
  o_assumed = vec4(color, 0.0);
}
