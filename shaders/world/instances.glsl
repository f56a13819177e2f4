// Places the instances of one mesh. The vertex stages of the depth pass share this.

#include "common/helpers.glsl"

uniform sampler2D t_instances;
uniform int u_first_instance;
uniform mat3 u_to_view;
uniform mat4 u_projection;

in vec3 local_position;

out vec3 v_position;    // in the view's space
flat out vec2 v_marks;  // links, and -1 if mirrored

vec4 instance_texel(int index, int slot)
{
  return table_texel(t_instances, index * INSTANCE_TEXELS + slot);
}

mat3 instance_axes(int index)
{
  return mat3(instance_axis_x(index), instance_axis_y(index), instance_axis_z(index));
}

vec3 view_position(int index, vec3 local)
{
  return u_to_view * (instance_axes(index) * local + instance_origin(index));
}
