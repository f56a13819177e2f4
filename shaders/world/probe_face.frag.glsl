// Fills the part of the mesh probe that one face of a cube sees. mesh_probe.glsl describes its texels.

#include "world/depth_normal.glsl"
#include "world/packed_normal.glsl"

uniform sampler2D t_colors;  // of each instance, with its links; the depth pass has written the instance's number
uniform mat3 u_to_view;

out vec4 o_texel;

void main()
{
  vec3 direction = octahedral_direction(2.0 * gl_FragCoord.xy / float(PROBE_SIZE) - 1.0);
  vec3 local = u_to_view * direction;
  ivec2 size = textureSize(t_depth, 0);
  ivec2 pixel = clamp(ivec2((0.5 * local.xy / max(-local.z, 1e-6) + 0.5) * vec2(size)), ivec2(0), size - 1);
  vec2 mesh = texelFetch(t_depth, pixel, 0).xy;
  if (max(abs(local.x), abs(local.y)) > -1.0001 * local.z || mesh.x == RS_FAR) {
    discard;
    return;
  }
  vec3 point = camera_point(pixel, mesh.x);
  vec3 normal = depth_normal(pixel, mesh.x, 1);
  float away = clamp(dot(point, normal) / min(dot(direction, normal), -1e-6), 0.5 * length(point), 2.0 * length(point));
  vec4 instance = table_texel(t_colors, int(mesh.y));
  vec3 color_bytes = round(255.0 * sqrt(clamp(instance.rgb, 0.0, 1.0)));
  o_texel = vec4(away, packed_normal(normal), dot(color_bytes, vec3(65536.0, 256.0, 1.0)), instance.w);
}
