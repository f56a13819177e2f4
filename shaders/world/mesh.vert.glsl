// Places an opaque mesh.

#include "world/instances.glsl"

void main()
{
  gl_Position = placed_vertex(u_first_instance + gl_InstanceID, gl_VertexID);
}
