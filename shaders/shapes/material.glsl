// What a shape is made of, blended across joins.

#include "shapes/material_table.glsl"

#ifdef CLOUDS
#include "sources/cloud.glsl"
#endif

#define WITH_MATERIAL

bool wants_material;

struct Material {
  vec4 color;   // and reflectivity
  vec4 finish;  // roughness, metallic, emission, density
  vec2 glass;   // transmission, index of refraction
  float node;  // the one with the larger share
};

Material node_material(int entry)
{
  int node = entry >> ENTRY_SHIFT;
  Material material;
  material.color = vec4(material_color(node), material_reflectivity(node));
  material.finish = vec4(
      material_roughness(node), material_metallic(node), material_emission(node), material_density(node));
  material.glass = vec2(material_transmission(node), material_ior(node));
  material.node = float(node);
  return material;
}

// A group has the material of its members.
Material operand_material(int entry, bool is_group, Material members)
{
  if (is_group) {
    return members;
  }
  Material material = node_material(entry);
#ifdef CLOUDS
  material.color.rgb = material_has_point_colors(entry >> ENTRY_SHIFT) ? cloud_color : material.color.rgb;
#endif
  return material;
}

Material mixed_material(Material first, Material second, float share)
{
#ifdef MESHES
  // A kept mesh shows its own surface, so the fillet on it belongs to the other side.
  share = material_yields(int(first.node)) ? 1.0 : material_yields(int(second.node)) ? floor(share) : share;
#endif
  Material material;
  material.color = mix(first.color, second.color, share);
  material.finish = mix(first.finish, second.finish, share);
  material.glass = mix(first.glass, second.glass, share);
  material.node = share > 0.5 ? second.node : first.node;
  return material;
}
