// The corners of the faces.

#include "meshing/tables.glsl"

uniform sampler2D t_faces;
uniform sampler2D t_positions;

struct Quad {
  vec3 a;
  vec3 b;
  vec3 c;
  vec3 d;
};

ivec4 vertices_of(int face)
{
  return ivec4(fetch(t_faces, face));
}

Quad quad_of(ivec4 vertices)
{
  Quad quad;
  quad.a = fetch(t_positions, vertices.x).xyz;
  quad.b = fetch(t_positions, vertices.y).xyz;
  quad.c = fetch(t_positions, vertices.z).xyz;
  quad.d = fetch(t_positions, vertices.w).xyz;
  return quad;
}

vec3 face_middle(int face)
{
  Quad quad = quad_of(vertices_of(face));
  return 0.25 * (quad.a + quad.b + quad.c + quad.d);
}
