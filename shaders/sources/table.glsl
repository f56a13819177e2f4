// Reads the table of core/sources/tables.py.

#include "common/helpers.glsl"

uniform sampler2D t_sources;

vec4 source_texel(int address)
{
  return table_texel(t_sources, address);
}
