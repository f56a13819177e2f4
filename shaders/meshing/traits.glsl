// What the mesher knows of each node. Faces follow the borders between unlike labels, and mirrors need finer normals.

#include "common/helpers.glsl"

uniform sampler2D t_traits;

#define label_of(node) table_texel(t_traits, int(node)).x
#define gloss_of(node) table_texel(t_traits, int(node)).y
