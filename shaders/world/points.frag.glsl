// Stores the nearer of the mesh and the shape behind each pixel. See world/points.glsl for the layout.

#include "shapes/tracing/bounces.glsl"
#include "shapes/field/material_table.glsl"
#include "world/mesh_points.glsl"
#include "world/nearest.glsl"

uniform bool u_has_links;

out vec4 o_point;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec2 mesh = pixel_texel(t_depth, pixel).xy;
  vec4 surface = pixel_texel(t_surface, pixel);
  o_point = mesh_point(pixel, mesh);
  if (!has_hit(surface)) {
    return;
  }
  Ray ray = pixel_ray(pixel);
  if (is_shape_in_front(ray, surface, mesh.x)) {
    int links = 0;
    if (u_has_links) {
      int node = node_of(surface);
      links = node < 0 ? (-1 - node) & (BARE_BIT - 1) : material_links(node);
    }
    o_point = vec4(ray.origin + surface.x * ray.direction, float(POINT_SHAPE + POINT_LINKS * links));
  }
}
