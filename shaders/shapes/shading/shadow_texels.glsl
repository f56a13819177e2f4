// Reads what shadows.frag.glsl has written.

#include "shapes/shading/pixel_grid.glsl"

uniform sampler2D t_shadows;

struct Shadows {
  ivec4 low;  // one channel of the four texels round a place
  ivec4 middle;
  ivec4 high;
  vec4 weights;
};

Shadows shadows_of(vec4 a, vec4 b, vec4 c, vec4 d)
{
  Shadows shadows;
  shadows.low = ivec4(vec4(a.x, b.x, c.x, d.x));
  shadows.middle = ivec4(vec4(a.y, b.y, c.y, d.y));
  shadows.high = ivec4(vec4(a.z, b.z, c.z, d.z));
  shadows.weights = vec4(0.0);
  return shadows;
}

// Returns the shadows at a pixel. `t` is the distance along the ray there, and `width` that of a texel.
Shadows shadows_at(vec2 place, float t, float width)
{
  ivec2 corner = ivec2(floor(place));
  vec4 a = pixel_texel(t_shadows, corner);
  vec4 b = pixel_texel(t_shadows, corner + ivec2(1, 0));
  vec4 c = pixel_texel(t_shadows, corner + ivec2(0, 1));
  vec4 d = pixel_texel(t_shadows, corner + ivec2(1, 1));
  Shadows shadows = shadows_of(a, b, c, d);
  shadows.weights = grid_weights(place, (vec4(a.w, b.w, c.w, d.w) - t) / width);
  return shadows;
}

vec4 blocked_shares(Shadows shadows, int slot)
{
  ivec4 words = slot < 3 ? shadows.low : slot < 6 ? shadows.middle : shadows.high;
  return vec4((words >> (8 * (slot % 3))) & 255) / float(UNKNOWN_SHADOW - 1);
}

// A texel that faces away from a lamp cannot tell whether it is blocked, and is left out.
vec4 known_weights(Shadows shadows, vec4 shares)
{
  return shadows.weights * step(shares, vec4(1.001));
}
