// Copies the pruning counters to where Python can read them: Blender's barrier after a dispatch covers
// fetches in shaders, but not downloads.

#include "lib/common.glsl"

uniform usampler2D t_counters;

out vec4 o_counts;

void main()
{
  o_counts = vec4(texelFetch(t_counters, ivec2(0, 0), 0).x, texelFetch(t_counters, ivec2(1, 0), 0).x, 0.0, 0.0);
}
