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

// Returns the step to the next pixel's point, from whichever side stays on the same surface.
vec3 surface_step(ivec2 pixel, vec4 point, ivec2 along)
{
  vec4 after = point_at(pixel + along);
  vec4 before = point_at(pixel - along);
  float forwards = after.w == point.w && !is_same(after, point) ? distance(after.xyz, point.xyz) : RS_FAR;
  float backwards = before.w == point.w && !is_same(before, point) ? distance(before.xyz, point.xyz) : RS_FAR;
  return min(forwards, backwards) == RS_FAR ? vec3(0.0) :
         forwards < backwards               ? after.xyz - point.xyz :
                                              point.xyz - before.xyz;
}

// Faces the camera. Zero on a lone pixel.
vec3 surface_normal(vec3 step_x, vec3 step_y)
{
  vec3 normal = cross(step_x / max(length(step_x), 1e-20), step_y / max(length(step_y), 1e-20));
  return normal / max(length(normal), 1e-20);
}
