// Turns the viewport's depth buffer into the depth of its surfaces.
//
// The grid and wires write depth too. They are thin, they only ever bring a pixel nearer, and nearly all
// leave some alpha in the overlay. So a marked pixel that stands out as a ridge takes the depth of its sides.

#include "lib/window.glsl"

#define SEARCH 4

uniform bool u_has_overlays;

out vec4 o_depth;

bool is_beyond(float window_depth, float own)
{
  float depth = linear_depth(own);
  return window_depth > own + 2e-7 && linear_depth(window_depth) > depth + 0.004 * abs(depth);
}

// The window depth and the distance of the first trusted pixel this way. Distance 0 if there is none.
vec2 witness(ivec2 pixel, ivec2 along, float own)
{
  for (int i = 1; i <= SEARCH; i++) {
    float depth = pixel_texel(t_window_depth, pixel + i * along).x;
    if (pixel_texel(t_overlay_alpha, pixel + i * along).x == 0.0 || is_beyond(depth, own)) {
      return vec2(depth, float(i));
    }
  }
  return vec2(0.0);
}

float repaired(ivec2 pixel, float own)
{
  float best = own;
  float least_gap = RS_FAR;
  for (int i = 0; i < 4 && least_gap > 0.0; i++) {
    ivec2 along = i < 2 ? ivec2(i, 1 - i) : ivec2(1, 2 * i - 5);
    vec2 after = witness(pixel, along, own);
    vec2 before = witness(pixel, -along, own);
    float gap = abs(after.x - before.x) / (after.y + before.y);
    if (min(after.x, before.x) > own && gap < least_gap) {
      least_gap = gap;
      // Window depth is linear across a flat surface. Across a silhouette, the nearer witness decides.
      float far = linear_depth(max(after.x, before.x));
      bool continuous = far - linear_depth(min(after.x, before.x)) < 0.2 * abs(far) && far < RS_FAR;
      best = continuous         ? mix(before.x, after.x, before.y / (before.y + after.y)) :
             after.y < before.y ? after.x :
                                  before.x;
    }
  }
  return best;
}

// Where a line fades out, it can write depth and no alpha. Such pixels stand alone.
float without_speck(ivec2 pixel, float own)
{
  float nearest = RS_FAR;
  for (int i = 0; i < 4; i++) {
    ivec2 neighbour = pixel + (i < 2 ? ivec2(2 * i - 1, 0) : ivec2(0, 2 * i - 5));
    if (pixel_texel(t_overlay_alpha, neighbour).x == 0.0) {
      nearest = min(nearest, pixel_texel(t_window_depth, neighbour).x);
    }
  }
  return nearest < RS_FAR && is_beyond(nearest, own) ? nearest : own;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = texelFetch(t_window_depth, pixel, 0).x;
  if (u_has_overlays && depth < 1.0) {
    bool marked = texelFetch(t_overlay_alpha, pixel, 0).x > 0.0;
    depth = marked ? repaired(pixel, depth) : without_speck(pixel, depth);
  }
  o_depth = vec4(linear_depth(depth), 0.0, 0.0, 0.0);
}
