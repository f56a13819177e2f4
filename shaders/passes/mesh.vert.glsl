// Places the instances of one mesh.

#include "lib/common.glsl"

uniform sampler2D t_instances;  // each: three rows of its matrix, relative to the camera; its links
uniform int u_first_instance;
uniform mat3 u_to_view;
uniform mat4 u_projection;

in vec3 position;
in vec2 uv;

out vec3 v_position;
out vec2 v_uv;
flat out vec2 v_marks;  // links, and -1 if mirrored

void main()
{
  int first = 4 * (u_first_instance + gl_InstanceID);
  vec4 local = vec4(position, 1.0);
  v_position = u_to_view * vec3(dot(table_texel(t_instances, first), local),
                                dot(table_texel(t_instances, first + 1), local),
                                dot(table_texel(t_instances, first + 2), local));
  v_uv = uv;
  v_marks = table_texel(t_instances, first + 3).xy;
  gl_Position = u_projection * vec4(v_position, 1.0);
}
