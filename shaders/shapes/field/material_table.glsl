// Defines each node's own material. core/shapes/nodes.py names its fields.

#include "common/helpers.glsl"

// The scenes in which a mesh, or a textured native shape, may show in place of a shape's own surface.
#ifdef MESHES
#define KEEPS_SURFACES
#endif
#ifdef FORMULAS
#define KEEPS_SURFACES
#endif
#ifdef LATTICES
#define KEEPS_SURFACES
#endif

#ifdef READS_NO_MATERIAL
#define material_texel(node, slot) vec4(0.0)
#else
uniform sampler2D t_materials;

vec4 material_texel(int node, int slot)
{
  return table_texel(t_materials, node * MATERIAL_TEXELS + slot);
}
#endif

// Returns the second node's share of a joint. A kept mesh shows its own surface, so its fillet belongs to the other side.
float inherited_share(int first, int second, float share)
{
#ifdef KEEPS_SURFACES
  return material_inherits_material(first) ? 1.0 : material_inherits_material(second) ? floor(share) : share;
#else
  return share;
#endif
}
