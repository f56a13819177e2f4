// Puts the whole program at the head of the lists, and resets the counters, ready for pruning.

#include "lib/common.glsl"

layout(local_size_x = 64) in;
layout(r32f) uniform image2D i_lists;
layout(r32ui) uniform uimage2D i_counters;

uniform sampler2D t_entries;
uniform int u_count;

void main()
{
  int index = int(gl_GlobalInvocationID.x);
  if (index < u_count) {
    imageStore(i_lists, table_address(index), table_texel(t_entries, index));
  }
  if (index < 3) {
    imageStore(i_counters, ivec2(index, 0), uvec4(index == 0 ? u_count : 0));
  }
}
