// Writes the depth, the links and the normal of a see-through mesh, where its material is opaque enough for this sample.

#include "materials/inputs.glsl"
#include "materials/textures.glsl"
#include "world/mesh_depth.glsl"

uniform sampler2D t_image0;
uniform sampler2D t_image1;
uniform sampler2D t_image2;
uniform sampler2D t_image3;
uniform sampler2D t_image4;
uniform sampler2D t_image5;
uniform sampler2D t_image6;
uniform sampler2D t_image7;
uniform vec3 u_camera_position;
uniform float u_dither;  // hides the steps between the samples' thresholds

out vec4 o_depth;

void main()
{
  bool is_back = gl_FrontFacing != (v_marks.y > 0.0);
  vec2 smoothed = smooth_surface(is_back);
  vec3 towards_eye = u_is_perspective ? -normalize(v_position) : vec3(0.0, 0.0, 1.0);
  mat3 cofactors = mat3(cross(v_axis_y.xyz, v_axis_z.xyz), cross(v_axis_z.xyz, v_axis_x.xyz),
                        cross(v_axis_x.xyz, v_axis_y.xyz));
  float side = sign(dot(cofactors[0], v_axis_x.xyz)) * (is_back ? -1.0 : 1.0);

  ShadingPoint at;
  at.position = u_from_view * v_position + u_camera_position;
  at.local = v_local;
  at.camera = v_position * vec3(1.0, 1.0, -1.0);
  at.origin = vec3(v_axis_x.w, v_axis_y.w, v_axis_z.w) + u_camera_position;
  at.incoming = normalize(u_from_view * towards_eye);
  at.normal_matrix = mat3(side * cofactors[0], side * cofactors[1], side * cofactors[2]);
  at.backfacing = float(is_back);

  float opacity = 1.0;
  float holdout = 0.0;
  STATEMENTS

  float least = (is_back ? v_least_opacity.y : v_least_opacity.x) + u_dither * (pixel_noise(gl_FragCoord.xy) - 0.5);
  if (opacity < clamp(least, 0.001, 0.999) || is_within_clearance(v_position, is_back)) {
    discard;
    return;
  }
  int links = int(v_marks.x) | (holdout > 0.5 * opacity ? HOLDOUT_BIT : 0);
  o_depth = vec4(-v_position.z, float(links), smoothed);
#ifdef WRITES_DEPTH
  gl_FragDepth = sorting_depth(v_position);
#endif
}
