// Defines what the fragment stages of the depth pass share.

#ifdef SHADING_NORMALS
#include "world/packed_normal.glsl"
#endif

uniform mat3 u_from_view;
uniform bool u_is_perspective;
uniform float u_clearance;   // back faces this near are left out, so that an emitter sees out of a shoe
uniform vec3 u_depth_scale;  // near clip, and the scale and extent of the logarithm

bool is_within_clearance(vec3 position, bool is_back)
{
  return is_back && length(position) < u_clearance;
}

// Returns the packed normal of the side that is seen, and how far the smooth surface bulges out of the face there,
// after Hanika, "Hacking the Shadow Terminator" (2021). It takes derivatives, so it must come before any discard.
vec2 smooth_surface(bool is_back)
{
#ifdef SHADING_NORMALS
  vec3 face = cross(normalize(dFdx(v_position)), normalize(dFdy(v_position)));
  bool faces_away = u_is_perspective ? dot(face, v_position) > 0.0 : face.z < 0.0;
  bool is_flat = all(equal(v_normal, vec3(0.0)));
  float side = is_back ? -1.0 : 1.0;
  float bulge = side * (v_tangent_plane.w - dot(v_tangent_plane.xyz, v_normal));
  return vec2(packed_normal(is_flat ? u_from_view * (faces_away ? -face : face) : side * v_normal), max(bulge, 0.0));
#else
  return vec2(0.0);
#endif
}

// Returns a logarithmic depth, so that surfaces sort correctly under any clip range.
float sorting_depth(vec3 position)
{
  return log2(1.0 + max(-position.z - u_depth_scale.x, 0.0) * u_depth_scale.y) / u_depth_scale.z;
}
