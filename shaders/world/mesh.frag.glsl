// Writes the depth and the links of the nearest opaque mesh.

#include "world/mesh_depth.glsl"

out vec4 o_depth;

void main()
{
  if (is_within_clearance(v_position, gl_FrontFacing != (v_marks.y > 0.0))) {
    discard;
    return;
  }
  o_depth = vec4(-v_position.z, v_marks.x, 0.0, 0.0);
#ifdef WRITES_DEPTH
  gl_FragDepth = sorting_depth(v_position);
#endif
}
