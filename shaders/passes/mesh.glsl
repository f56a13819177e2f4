// The depth and the links of the nearest mesh.

uniform sampler2D t_cutout;
uniform float u_clearance;  // back faces this near are left out, so that an emitter sees out of a shoe
uniform vec3 u_depth_scale;  // near clip, and the scale and extent of the logarithm

out vec4 o_depth;

void main()
{
  ivec2 size = textureSize(t_cutout, 0);
  float opacity = texelFetch(t_cutout, min(ivec2(fract(v_uv) * vec2(size)), size - 1), 0).x;
  bool is_back = gl_FrontFacing != (v_marks.y > 0.0);
  if (opacity < 0.5 || (is_back && length(v_position) < u_clearance)) {
    discard;
  }
  o_depth = vec4(-v_position.z, v_marks.x, 0.0, 0.0);
#ifdef WRITES_DEPTH
  // Logarithmic, so that surfaces sort correctly under any clip range.
  gl_FragDepth = log2(1.0 + max(-v_position.z - u_depth_scale.x, 0.0) * u_depth_scale.y) / u_depth_scale.z;
#endif
}
