// Turns the viewport's depth buffer into the depth of its surfaces.
//
// The grid and wires write depth too. They are thin, they only ever bring a pixel nearer, and nearly all
// leave some alpha in the overlay. So a marked pixel that stands out as a ridge takes the depth of its sides.

#include "viewport/framebuffer.glsl"

#define SEARCH 4
#define GRID_SEARCH 24

uniform bool u_has_overlays;
uniform bool u_grid_writes_depth;

out vec4 o_depth;

bool is_beyond(float window_depth, float own)
{
  float depth = linear_depth(own);
  return window_depth > own + 2e-7 && linear_depth(window_depth) > depth + 0.004 * abs(depth);
}

// Returns the window depth and the distance of the first trusted pixel this way. Distance 0 if there is none.
vec2 trusted_neighbour(ivec2 pixel, ivec2 along, float own)
{
  bool amid_grid = false;
  for (int away = 1; away <= (amid_grid ? GRID_SEARCH : SEARCH); away += 1 + away / 4) {
    ivec2 tap = pixel + away * along;
    float depth = pixel_texel(t_window_depth, tap).x;
    amid_grid = u_grid_writes_depth && is_on_grid(tap, linear_depth(depth));
    if (overlay_alpha(tap) == 0.0 || (is_beyond(depth, own) && !amid_grid)) {
      return vec2(depth, float(away));
    }
  }
  return vec2(0.0);
}

// Returns the closer neighbour. In a tie it takes the deeper, since overlays only ever bring a pixel nearer.
vec2 closer_neighbour(vec2 first, vec2 second)
{
  bool is_closer = second.y == first.y ? second.x > first.x : second.y < first.y;
  return first.y == 0.0 || (second.y > 0.0 && is_closer) ? second : first;
}

bool touches_solid(ivec2 pixel)
{
  float most = 0.0;
  for (int i = 0; i < 9; i++) {
    most = max(most, overlay_alpha(pixel + ivec2(i % 3, i / 3) - 1));
  }
  return most >= SOLID_ALPHA;
}

float repaired(ivec2 pixel, float own)
{
  float best = own;
  float least_gap = RS_FAR;
  vec2 nearest = vec2(0.0);
  for (int i = 0; i < 4 && least_gap > 0.0; i++) {
    ivec2 along = i < 2 ? ivec2(i, 1 - i) : ivec2(1, 2 * i - 5);
    vec2 after = trusted_neighbour(pixel, along, own);
    vec2 before = trusted_neighbour(pixel, -along, own);
    vec2 nearer = closer_neighbour(after, before);
    nearest = closer_neighbour(nearest, nearer);
    float gap = abs(after.x - before.x) / (after.y + before.y);
    if (min(after.x, before.x) > own && gap < least_gap) {
      least_gap = gap;
      // Window depth is linear across a flat surface. Across a silhouette, the nearer neighbour decides.
      float far = linear_depth(max(after.x, before.x));
      bool continuous = far - linear_depth(min(after.x, before.x)) < 0.2 * abs(far) && far < RS_FAR;
      best = continuous ? mix(before.x, after.x, before.y / (before.y + after.y)) : nearer.x;
    }
  }
  // No ridge forms at the rim of a solid overlay such as a bone, or where the grid gets dense towards the horizon.
  // There the nearest trusted pixel behind it gives the depth.
  bool amid_grid = u_grid_writes_depth && is_on_grid(pixel, linear_depth(own));
  if (least_gap == RS_FAR && is_beyond(nearest.x, own)) {
    best = (amid_grid ? !is_on_grid(pixel, linear_depth(nearest.x)) : touches_solid(pixel)) ? nearest.x : best;
  }
  // A mesh's own edge under a wire is a ridge too, but a shallow one.
  return linear_depth(best) > linear_depth(own) + 6.0 * pixel_width(linear_depth(own)) ? best : own;
}

// Dashes, fading lines and the rims of bones write some depth without alpha, but never more than a hairline of it.
bool is_stray(ivec2 pixel, float own)
{
  vec4 around = vec4(pixel_texel(t_window_depth, pixel + ivec2(1, 0)).x,
                     pixel_texel(t_window_depth, pixel - ivec2(1, 0)).x,
                     pixel_texel(t_window_depth, pixel + ivec2(0, 1)).x,
                     pixel_texel(t_window_depth, pixel - ivec2(0, 1)).x);
  vec2 nearer = min(around.xz, around.yw);
  vec2 farther = max(around.xz, around.yw);
  return is_beyond(max(nearer.x, nearer.y), own) || (is_beyond(max(farther.x, farther.y), own) && touches_solid(pixel));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = texelFetch(t_window_depth, pixel, 0).x;
  if (u_has_overlays && depth < 1.0 && (overlay_alpha(pixel) > 0.0 || is_stray(pixel, depth))) {
    depth = repaired(pixel, depth);
  }
  o_depth = vec4(linear_depth(depth), 0.0, 0.0, 0.0);
}
