// Rings with every look: forms, trails, patterns, line of sight, receivers and darkness.

#include "world/distance_maps.glsl"
#include "sonar/patterns.glsl"
#include "sonar/tiles.glsl"

uniform vec2 u_darkness;   // of surfaces, and of the background
uniform int u_spared_bit;  // links that stay undarkened
uniform int u_edge_width;  // in pixels; 0 where no ring draws outlines
uniform bool u_mirrored;

out vec4 o_color;

float revealed;

// 1 within the wave's beam, and 0 outside it.
float beam_cover(int ring, vec3 travel, float blur)
{
  float half_angle = ring_half_angle(ring);
  if (half_angle < 0.0) {
    return 1.0;
  }
  vec3 heading = ring_heading(ring);
  float angle = bearing(vec2(dot(travel, heading), length(cross(travel, heading))));
  return 1.0 - soft_step(half_angle * (1.0 - ring_softness(ring)) - 0.5 * blur, half_angle + 0.5 * blur, angle);
}

// 0 stands for everything.
bool is_among(vec4 point, int collection_bit)
{
  return collection_bit == 0 || (int(point.w) / POINT_LINKS & collection_bit) != 0;
}

vec4 with_ring(vec4 below, int ring, vec4 point, Patch surface)
{
  if (!is_among(point, ring_receivers(ring))) {
    return below;
  }
  vec3 offset = point.xyz - ring_origin(ring);
  vec3 travel = wave_offset(ring, offset);
  float reached = length(travel);
  float blur = abs(length(travel + wave_offset(ring, surface.step_x)) - reached) +
               abs(length(travel + wave_offset(ring, surface.step_y)) - reached);
  float angle_blur = min(length(surface.step_x), length(surface.step_y)) / max(reached, 1e-20);
  float reach = range_fade(ring, reached) * beam_cover(ring, travel, angle_blur);
  if (ring_spread(ring).x == 0.0) {
    // A flat wave starts from a whole plane, which would cut through the dark as a hard line.
    reach *= mix(1.0, soft_step(0.0, 0.5 * min(ring_interval(ring), ring_range(ring)), reached), u_darkness.x);
  }
  if (reach == 0.0) {
    return below;
  }
  vec2 phase = vec2(reached - ring_travelled(ring), blur) / ring_interval(ring);
  if (ring_is_turning(ring)) {
    phase = vec2(fract(bearing(travel.xy) / RS_TAU) - ring_travelled(ring), angle_blur / RS_TAU);
  }

  bool is_pulse = ring_is_pulse(ring);
  vec2 sides = ring_profile(phase.x, is_pulse, ring_exponent(ring), phase.y);
  float held = afterglow(phase.x, ring_held(ring), ring_faded(ring), phase.y);
  vec2 lit = vec2(max(sides.x, held), sides.y);
  float cover = crest_cover(ring, lit);
  float crest = (sides.x * sides.x + sides.y) / max(lit.x + lit.y, 1e-9);
  // What a wave reveals lingers through the whole interval behind it.
  float lingering = max(ring_profile(phase.x, is_pulse, 1.5, phase.y).x, held);
  float wake = min(ring_strength(ring), 1.0) * unit_clamp(lingering + sides.y);

  if (ring_pattern(ring) != PATTERN_NONE) {
    float shown = pattern_cover(ring, point.xyz + ring_pattern_offset(ring), vec2(reached, blur), surface);
    float added = (1.0 - cover) * unit_clamp(shown * wake * ring_pattern_strength(ring));
    crest = (crest * cover + wake * wake * wake * added) / max(cover + added, 1e-9);
    cover += added;
  }
  if (ring_first_map(ring) >= 0 && reach * max(cover, wake) > 0.0) {
    // A face that is turned away is hidden outright: the map would draw its edge in steps.
    if (is_among(point, ring_blockers(ring))) {
      reach *= soft_step(-0.15, -0.05, -dot(surface.normal, offset) / max(length(offset), 1e-20));
    }
    reach *= map_visibility(ring_first_map(ring), true, point.xyz, surface.normal, 1);
  }
  revealed = max(revealed, wake * reach);
  vec3 tint = mix(ring_trail_color(ring), ring_color(ring), unit_clamp(crest));
  return ring_is_additive(ring) ? below + vec4(tint * cover * reach, 0.0) : mix(below, vec4(tint, 1.0), cover * reach);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  ivec2 tile = tile_of(pixel);
  vec4 point = texelFetch(t_points, pixel, 0);
  revealed = float((int(point.w) / POINT_LINKS & (u_spared_bit | UNDARKENED_BIT)) != 0);
  vec4 color = vec4(0.0);
  if (catches_rings(point) && tile.y > 0) {
    vec3 step_x = surface_step(pixel, point, ivec2(1, 0));
    vec3 step_y = surface_step(pixel, point, ivec2(0, 1));
    Patch surface;
    surface.step_x = u_filter * step_x;
    surface.step_y = u_filter * step_y;
    surface.normal = surface_normal(step_x, step_y) * (u_mirrored ? -1.0 : 1.0);
    surface.edge = u_edge_width > 0 ? edge_at(pixel, point.xyz, u_edge_width) : 0.0;
    for_each_ring(tile, color = with_ring(color, ring, point, surface))
  }
  float darkness = point.w > 0.0 ? u_darkness.x * (1.0 - revealed) : u_darkness.y;
  o_color = vec4(color.rgb, mix(color.a, 1.0, darkness));
}
