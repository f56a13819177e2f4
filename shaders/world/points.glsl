// Reads the surface point behind each pixel, as world/points.frag.glsl stores it: a position, and in w the flags
// POINT_MESH or POINT_SHAPE under the bits of its linked collections. The background and holdouts have neither flag.
// A mesh that has no material to emit native rings has both.

#include "common/helpers.glsl"

#ifdef MESHES_ONLY
#include "world/mesh_points.glsl"

uniform sampler2D t_points;  // the depth and the links alone, which spares writing the points out

vec4 point_at(ivec2 pixel)
{
  ivec2 inside = clamp(pixel, ivec2(0), textureSize(t_points, 0) - 1);
  return mesh_point(inside, texelFetch(t_points, inside, 0).xy);
}
#else
uniform sampler2D t_points;

vec4 point_at(ivec2 pixel)
{
  return pixel_texel(t_points, pixel);
}
#endif

bool catches_rings(vec4 point)
{
  return (int(point.w) & (POINT_MESH | POINT_SHAPE)) != 0;
}

// Returns the step between two pixels' points, and its squared length. That is RS_FAR if they are of different kinds,
// or if one is the other's copy beyond the picture's edge.
vec4 step_between(vec4 from, vec4 to)
{
  vec3 span = to.xyz - from.xyz;
  float squared = dot(span, span);
  return from.w == to.w && squared > 0.0 ? vec4(span, squared) : vec4(0.0, 0.0, 0.0, RS_FAR);
}

// Of the steps on a pixel's two sides, the shorter stays on the same surface.
vec3 shorter_step(vec4 backwards, vec4 forwards)
{
  return forwards.w < backwards.w ? forwards.xyz : backwards.xyz;
}

// Returns the step to the next pixel's point.
vec3 surface_step(ivec2 pixel, vec4 point, ivec2 along)
{
  return shorter_step(step_between(point_at(pixel - along), point), step_between(point, point_at(pixel + along)));
}

// Faces the camera. Zero on a lone pixel.
vec3 surface_normal(vec3 step_x, vec3 step_y)
{
  vec3 normal = cross(step_x / max(length(step_x), 1e-20), step_y / max(length(step_y), 1e-20));
  return normal / max(length(normal), 1e-20);
}
