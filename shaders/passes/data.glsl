// The depth and normal passes, of the shapes alone.

#include "lib/camera.glsl"

uniform sampler2D t_points;
uniform sampler2D t_normals;

out vec4 o_data;  // normal, depth

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 point = texelFetch(t_points, pixel, 0);
  vec3 travel = camera_travel(pixel);
  o_data = vec4(0.0, 0.0, 0.0, 1e10);
  if ((int(point.w) & POINT_SHAPE) != 0) {
    o_data.xyz = normalize(pixel_texel(t_normals, pixel).xyz);
    o_data.w = dot(point.xyz - camera_origin(pixel), travel) / dot(travel, travel);
  }
}
