// Defines each node's own material. core/shapes/program.py names its fields.

#include "common/helpers.glsl"

uniform sampler2D t_materials;

vec4 material_texel(int node, int slot)
{
  return table_texel(t_materials, node * MATERIAL_TEXELS + slot);
}
