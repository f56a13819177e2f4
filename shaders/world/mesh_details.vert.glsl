// Places a mesh whose triangles share no vertex, and hands on where each point lies in its object and its triangle.

#include "world/instances.glsl"

out vec3 v_own;
out vec3 v_barycentric;

void main()
{
  int index = u_first_instance + gl_InstanceID;
  mat3 axes = instance_axes(index);
  gl_Position = placed_vertex(index, gl_VertexID);
  v_own = (axes * local_position) * mat3(normalize(axes[0]), normalize(axes[1]), normalize(axes[2]));
  v_barycentric = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
}
