// Places the instances of one mesh. The vertex stages of the depth pass share this.

#include "common/helpers.glsl"

uniform sampler2D t_instances;
uniform int u_first_instance;
uniform mat3 u_to_view;
uniform mat4 u_projection;

in vec3 local_position;

out vec3 v_position;    // in the view's space
flat out vec2 v_marks;  // links, and -1 if mirrored

#ifdef SHADING_NORMALS
uniform sampler2D t_normals;  // of the vertices
uniform bool u_is_smooth;

out vec3 v_normal;  // along the world's axes; zero if the faces are flat
out vec4 v_tangent_plane;  // the vertex's offset from the object's origin, and its height along the normal
#endif

vec4 instance_texel(int index, int slot)
{
  return table_texel(t_instances, index * INSTANCE_TEXELS + slot);
}

mat3 instance_axes(int index)
{
  return mat3(instance_axis_x(index), instance_axis_y(index), instance_axis_z(index));
}

#ifdef SHADING_NORMALS
// Normals turn by the inverse transpose. The axes are scaled first, so that no size of object overflows.
vec3 turned_normal(mat3 axes, vec3 normal)
{
  float size = max(length(axes[0]) + length(axes[1]) + length(axes[2]), 1e-30);
  mat3 own = mat3(axes[0] / size, axes[1] / size, axes[2] / size);
  mat3 cofactors = mat3(cross(own[1], own[2]), cross(own[2], own[0]), cross(own[0], own[1]));
  vec3 across = cofactors * normal;
  return across * ((dot(cofactors[0], own[0]) < 0.0 ? -1.0 : 1.0) / max(length(across), 1e-30));
}
#endif

// Sets the outputs above for the current vertex of an instance, and returns its place in clip space.
vec4 placed_vertex(int index, int vertex_index)
{
  v_position = u_to_view * (instance_axes(index) * local_position + instance_origin(index));
  v_marks = vec2(instance_links(index), instance_handedness(index));
#ifdef SHADING_NORMALS
  v_normal = u_is_smooth ? turned_normal(instance_axes(index), table_texel(t_normals, vertex_index).xyz) : vec3(0.0);
  vec3 offset = instance_axes(index) * local_position;
  v_tangent_plane = vec4(offset, dot(offset, v_normal));
#endif
  return u_projection * vec4(v_position, 1.0);
}
