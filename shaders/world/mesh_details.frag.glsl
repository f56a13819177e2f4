// Writes, for the mesh at a pixel, the point along its object's axes and the distance to its triangle's edges.

#include "world/nearest.glsl"

out vec4 o_details;

void main()
{
  vec3 step_x = dFdx(v_position);
  vec3 step_y = dFdy(v_position);
  vec3 share_x = dFdx(v_barycentric);
  vec3 share_y = dFdy(v_barycentric);
  // The squared gradient of each barycentric coordinate within the triangle, times the pixel's squared area.
  vec3 steepness = share_x * share_x * dot(step_y, step_y) + share_y * share_y * dot(step_x, step_x) -
                   2.0 * share_x * share_y * dot(step_x, step_y);
  vec3 apart = v_barycentric * length(cross(step_x, step_y)) * inversesqrt(max(steepness, 1e-36));

  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = pixel_texel(t_depth, pixel).x;
  if (abs(depth + v_position.z) > 2e-5 * abs(v_position.z) || shown_shape_depth(pixel) < RS_FAR) {
    discard;
    return;
  }
  o_details = vec4(v_own, min(apart.x, min(apart.y, apart.z)));
}
