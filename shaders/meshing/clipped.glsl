// The field within a box, so that endless ground becomes a closed slab.

#undef LIT

#include "meshing/slopes.glsl"
#include "shapes/field/probe.glsl"

uniform vec3 u_clip_low;
uniform vec3 u_clip_high;

vec4 clipped_slope(vec3 point, float width, bool with_material)
{
  vec4 slope = probe(point, width, with_material);
  vec3 above = point - u_clip_high;
  vec3 beyond = max(above, u_clip_low - point);
  float farthest = max(beyond.x, max(beyond.y, beyond.z));
  return farthest > slope.w ? vec4(step(farthest, beyond) * (2.0 * step(beyond, above) - 1.0), farthest) : slope;
}
