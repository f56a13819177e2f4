// Turns a mesh's depth and links into a point, in the layout of world/points.glsl.

#include "common/camera.glsl"

vec4 mesh_point(ivec2 pixel, vec2 mesh)
{
  int kind = (int(mesh.y) & BARE_BIT) != 0 ? POINT_MESH | POINT_SHAPE : POINT_MESH;
  int flags = mesh.y < float(HOLDOUT_BIT) ? kind + POINT_LINKS * (int(mesh.y) & (BARE_BIT - 1)) :
                                            POINT_LINKS * UNDARKENED_BIT;
  return mesh.x < RS_FAR ? vec4(camera_point(pixel, mesh.x), float(flags)) : vec4(0.0);
}
