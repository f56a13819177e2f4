// The nearer of the mesh and the shape behind each pixel. See world/points.glsl for the layout.

#include "shapes/bounces.glsl"
#include "shapes/material_table.glsl"
#include "world/nearest.glsl"

uniform bool u_has_links;

out vec4 o_point;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Ray ray = pixel_ray(pixel);
  vec2 mesh = pixel_texel(t_depth, pixel).xy;
  vec4 surface = pixel_texel(t_surface, pixel);
  float t = mesh.x * ray.per_depth;
  int kind = (int(mesh.y) & BARE_BIT) != 0 ? POINT_MESH | POINT_SHAPE : POINT_MESH;
  float flags = mesh.x < RS_FAR ? float(kind + POINT_LINKS * (int(mesh.y) & (BARE_BIT - 1))) : 0.0;
  if (mesh.y >= float(HOLDOUT_BIT)) {
    flags = float(POINT_LINKS * UNDARKENED_BIT);
  }
  if (is_shape_in_front(ray, surface, mesh.x)) {
    t = surface.x;
    flags = float(POINT_SHAPE);
    if (u_has_links) {
      int node = node_of(surface);
      flags += float(POINT_LINKS) * float(node < 0 ? (-1 - node) & (BARE_BIT - 1) : material_links(node));
    }
  }
  o_point = flags > 0.0 ? vec4(ray.origin + t * ray.direction, flags) : vec4(0.0);
}
