// Writes the depth, the links and the normal of the nearest opaque mesh.

#include "world/mesh_depth.glsl"

out vec4 o_depth;

void main()
{
  bool is_back = gl_FrontFacing != (v_marks.y > 0.0);
  vec2 smoothed = smooth_surface(is_back);
  if (is_within_clearance(v_position, is_back)) {
    discard;
    return;
  }
  o_depth = vec4(-v_position.z, v_marks.x, smoothed);
#ifdef WRITES_DEPTH
  gl_FragDepth = sorting_depth(v_position);
#endif
}
