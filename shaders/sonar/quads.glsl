// Draws spherical rings of one colour, over a premultiplied picture, in quads of 2 x 2 pixels.
//
// Reading a ring takes longer than drawing it at one pixel, so one invocation draws a whole quad. Each column of a
// matrix here belongs to one of its pixels.

#include "common/compute.glsl"
#include "sonar/tiles.glsl"

layout(rgba16f) uniform image2D i_picture;

uniform vec4 u_tile_rect;     // the tiles to draw: the first one's column and row, and their numbers
uniform vec4 u_pixel_bounds;  // the first pixel to draw, and the one past the last

#define QUADS_ACROSS (TILE_SIZE / 2)

struct Quad {
  mat4 points;
  mat4 steps_x;  // to the next pixels' points
  mat4 steps_y;
};

// A work group draws one tile. Saying so lets a graphics card keep its rings in registers that the group shares.
ivec2 tile_corner()
{
  ivec4 tiles = ivec4(u_tile_rect);
  int number = u_first_invocation / (QUADS_ACROSS * QUADS_ACROSS) + int(gl_WorkGroupID.x);
  return TILE_SIZE * (tiles.xy + ivec2(number % tiles.z, number / tiles.z));
}

ivec2 quad_pixel(int index)
{
  int quad = int(gl_LocalInvocationID.x);
  return tile_corner() + 2 * ivec2(quad % QUADS_ACROSS, quad / QUADS_ACROSS) + ivec2(index & 1, index >> 1);
}

struct StepPair {
  vec4 first;
  vec4 second;
};

// Returns `surface_step` for a pixel and the next one along, whose points are known.
StepPair steps_of(ivec2 pixel, ivec2 along, vec4 first, vec4 second)
{
  vec4 between = step_between(first, second);
  StepPair steps;
  steps.first = vec4(shorter_step(step_between(point_at(pixel - along), first), between), 0.0);
  steps.second = vec4(shorter_step(between, step_between(second, point_at(pixel + 2 * along))), 0.0);
  return steps;
}

Quad own_quad()
{
  mat4 points = mat4(point_at(quad_pixel(0)), point_at(quad_pixel(1)), point_at(quad_pixel(2)), point_at(quad_pixel(3)));
  StepPair bottom = steps_of(quad_pixel(0), ivec2(1, 0), points[0], points[1]);
  StepPair top = steps_of(quad_pixel(2), ivec2(1, 0), points[2], points[3]);
  StepPair left = steps_of(quad_pixel(0), ivec2(0, 1), points[0], points[2]);
  StepPair right = steps_of(quad_pixel(1), ivec2(0, 1), points[1], points[3]);
  Quad quad;
  quad.points = points;
  quad.steps_x = mat4(bottom.first, bottom.second, top.first, top.second);
  quad.steps_y = mat4(left.first, right.first, left.second, right.second);
  return quad;
}

// Returns how much of one of the quad's pixels a ring covers.
float cover_at(int ring, Quad quad, int index)
{
  vec3 offset = quad.points[index].xyz - ring_origin(ring);
  float reached = length(offset);
#ifdef FILTERED_RINGS
  float across = abs(dot(offset, quad.steps_x[index].xyz)) + abs(dot(offset, quad.steps_y[index].xyz));
  float width = u_filter * across / max(reached * ring_interval(ring), 1e-30);
#else
  float width = 0.0;
#endif
  float phase = (reached - ring_travelled(ring)) / ring_interval(ring);
  vec2 sides = ring_profile(phase, ring_is_pulse(ring), vec2(1.0), ring_exponent(ring), width);
  return catches_rings(quad.points[index]) ? crest_cover(ring, sides) * range_fade(ring, reached) : 0.0;
}

vec4 quad_covers(int ring, Quad quad)
{
  return vec4(cover_at(ring, quad, 0), cover_at(ring, quad, 1), cover_at(ring, quad, 2), cover_at(ring, quad, 3));
}

void lay_over(ivec2 pixel, vec4 light)
{
  bool is_within = is_same(clamp(pixel, ivec2(u_pixel_bounds.xy), ivec2(u_pixel_bounds.zw) - 1), pixel);
  if (light.a > 0.0 && is_within) {
    imageStore(i_picture, pixel, light + (1.0 - light.a) * imageLoad(i_picture, pixel));
    imageFence(i_picture);
  }
}
