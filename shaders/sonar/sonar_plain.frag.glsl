// Draws spherical rings of one colour, as a premultiplied layer. Scenes without further looks pay for none.

#include "sonar/tiles.glsl"

out vec4 o_color;

vec4 with_ring(vec4 below, int ring, vec3 point, vec3 step_x, vec3 step_y)
{
  vec3 offset = point - ring_origin(ring);
  float reached = length(offset);
  float blur = (abs(dot(offset, step_x)) + abs(dot(offset, step_y))) / max(reached, 1e-20);
  vec2 phase = vec2(reached - ring_travelled(ring), blur) / ring_interval(ring);
  vec2 sides = ring_profile(phase.x, ring_is_pulse(ring), vec2(1.0), ring_exponent(ring), phase.y);
  return mix(below, vec4(ring_color(ring), 1.0), crest_cover(ring, sides) * range_fade(ring, reached));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  ivec2 tile = tile_of(pixel);
  vec4 point = point_at(pixel);
  vec4 color = vec4(0.0);
  if (catches_rings(point) && tile.y > 0) {
    vec3 step_x = vec3(0.0);
    vec3 step_y = vec3(0.0);
    if (u_filter > 0.0) {
      step_x = u_filter * surface_step(pixel, point, ivec2(1, 0));
      step_y = u_filter * surface_step(pixel, point, ivec2(0, 1));
    }
    for_each_ring(tile, color = with_ring(color, ring, point.xyz, step_x, step_y))
  }
  o_color = color;
}
