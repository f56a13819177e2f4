// Places a see-through mesh, and hands on what its material may read.

#include "world/instances.glsl"

uniform sampler2D t_attributes;
uniform int u_attribute_count;

out vec3 v_local;
out vec4 v_attribute0;
out vec4 v_attribute1;
out vec4 v_attribute2;
out vec4 v_attribute3;
flat out vec4 v_axis_x;  // in w, the object's origin, relative to the camera
flat out vec4 v_axis_y;
flat out vec4 v_axis_z;
flat out vec2 v_least_opacity;  // of the front and of the back

vec4 vertex_attribute(int index, int slot)
{
  return slot < u_attribute_count ? table_texel(t_attributes, index * u_attribute_count + slot) : vec4(0.0);
}

void main()
{
  int index = u_first_instance + gl_InstanceID;
  gl_Position = placed_vertex(index, gl_VertexID);
  v_local = local_position;
  v_attribute0 = vertex_attribute(gl_VertexID, 0);
  v_attribute1 = vertex_attribute(gl_VertexID, 1);
  v_attribute2 = vertex_attribute(gl_VertexID, 2);
  v_attribute3 = vertex_attribute(gl_VertexID, 3);
  v_axis_x = vec4(instance_axis_x(index), instance_origin(index).x);
  v_axis_y = vec4(instance_axis_y(index), instance_origin(index).y);
  v_axis_z = vec4(instance_axis_z(index), instance_origin(index).z);
  v_least_opacity = instance_least_opacity(index);
}
