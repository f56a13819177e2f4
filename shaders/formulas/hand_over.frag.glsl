// Turns the hits on shapes that a render engine meshes into mesh depth. Fillets and all other hits stay the layer's.

#include "shapes/field/field.glsl"
#include "shapes/field/material_table.glsl"
#include "world/nearest.glsl"

uniform bool u_has_links;
uniform float u_gap;  // in pixels: a hit this near the meshed shapes is on them

out vec4 o_surface;
out vec4 o_depth;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  o_surface = pixel_texel(t_surface, pixel);
  o_depth = pixel_texel(t_depth, pixel);
  if (!has_hit(o_surface)) {
    return;
  }
  Ray ray = camera_ray(pixel);
  vec3 point = ray.origin + o_surface.x * ray.direction + u_camera;
  Cell cell = find_cell(point);
  float gap = is_clear_of_surface(cell) ? known_clearance(cell, point) : field_distance(cell, point);
  if (gap < u_gap * footprint_at(ray, o_surface.x)) {
    float depth = o_surface.x / ray.per_depth;
    if (depth < o_depth.x) {
      o_depth.xyz = vec3(depth, u_has_links ? float(material_links(node_of(o_surface))) : 0.0, 0.0);
    }
    o_surface = vec4(RS_FAR, 0.0, 0.0, 0.0);
  }
}
