// Writes the depth, the links and the normal of chosen meshes and shapes, where something else hides them.

#include "shapes/field/material_table.glsl"
#include "world/nearest.glsl"

uniform sampler2D t_chosen;  // the depth of the chosen meshes alone
uniform int u_chosen_bits;

out vec4 o_depth;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec2 mesh = pixel_texel(t_depth, pixel).xy;
  vec4 chosen = pixel_texel(t_chosen, pixel);
  vec4 surface = pixel_texel(t_surface, pixel);
  float shape_depth = shown_shape_depth(pixel);
  int shape_links = has_hit(surface) ? material_links(node_of(surface)) : 0;
  if ((shape_links & u_chosen_bits) != 0 && surface.x < chosen.x * camera_ray(pixel).per_depth) {
    chosen = vec4(surface.x / camera_ray(pixel).per_depth, float(shape_links), 0.0, 0.0);
  }
  int shown_links = shape_depth < RS_FAR ? shape_links : int(mesh.y);
  bool is_hidden = (shown_links & u_chosen_bits) == 0 && min(mesh.x, shape_depth) < chosen.x;
  o_depth = is_hidden ? chosen : vec4(RS_FAR, 0.0, 0.0, 0.0);
}
