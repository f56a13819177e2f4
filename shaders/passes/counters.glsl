// Copies the pruning counters to where Python can read them: Blender's barrier after a dispatch covers
// fetches in shaders, but not downloads.

#include "lib/common.glsl"

uniform usampler2D t_counters;

out vec4 o_counts;

void main()
{
  o_counts = vec4(0.0);
  for (int i = 0; i < 3; i++) {
    o_counts[i] = float(texelFetch(t_counters, ivec2(i, 0), 0).x);
  }
}
