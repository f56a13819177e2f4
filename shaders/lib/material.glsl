// What a shape is made of, blended across joins.

#include "lib/common.glsl"

#define WITH_MATERIAL

uniform sampler2D t_materials;

struct Material {
  vec4 color;   // and reflectivity
  vec4 finish;  // roughness, metallic, emission, density
  vec2 marks;   // how selected it is, and the node that has the larger share
};

Material node_material(int entry)
{
  int node = entry >> ENTRY_SHIFT;
  Material material;
  material.color = table_texel(t_materials, node * MATERIAL_TEXELS);
  material.finish = table_texel(t_materials, node * MATERIAL_TEXELS + 1);
  material.marks = vec2(table_texel(t_materials, node * MATERIAL_TEXELS + 2).x, float(node));
  return material;
}

Material mixed_material(Material first, Material second, float share)
{
  Material material;
  material.color = mix(first.color, second.color, share);
  material.finish = mix(first.finish, second.finish, share);
  material.marks = vec2(mix(first.marks.x, second.marks.x, share), share > 0.5 ? second.marks.y : first.marks.y);
  return material;
}
