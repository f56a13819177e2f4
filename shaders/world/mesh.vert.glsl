// Places an opaque mesh.

#include "world/instances.glsl"

void main()
{
  int index = u_first_instance + gl_InstanceID;
  v_position = view_position(index, local_position);
  v_marks = vec2(instance_links(index), instance_handedness(index));
  gl_Position = u_projection * vec4(v_position, 1.0);
}
