// Draws rings with every look: forms, trails, patterns, shading, line of sight, receivers and darkness.

#include "sonar/outlines.glsl"
#include "sonar/patterns.glsl"
#include "sonar/section.glsl"
#include "sonar/tiles.glsl"
#include "world/packed_normal.glsl"
#ifdef LINE_OF_SIGHT
#include "sonar/line_of_sight.glsl"
#endif
#ifdef RICH_LOOKS
#include "materials/noise.glsl"

uniform sampler2D t_details;
uniform bool u_has_details;
#endif

uniform sampler2D t_mesh_depth;
uniform vec4 u_eye;         // the camera's place and 1, or the direction to it and 0
uniform vec2 u_darkness;    // of surfaces, and of the background
uniform int u_spared_bit;   // links that stay undarkened
uniform int u_native_kinds;  // a bit for each kind of point whose own material emits the rings
uniform bool u_mirrored;

out vec4 o_color;

float revealed;

struct Receiver {
  Patch surface;
  int links;
  float outline;
  float normal_bits;  // the shading normal, packed to spare registers
  bool is_native;
};

// Says whether the receiver is in a linked collection. A bit of 0 stands for everything.
bool is_in_collection(Receiver receiver, int collection_bit)
{
  return collection_bit == 0 || (receiver.links & collection_bit) != 0;
}

Patch patch_of(vec3 point, vec3 step_x, vec3 step_y)
{
  Patch surface;
  surface.point = point;
  surface.step_x = u_filter * step_x;
  surface.step_y = u_filter * step_y;
  surface.normal = surface_normal(step_x, step_y) * (u_mirrored ? -1.0 : 1.0);
  return surface;
}

#ifdef RICH_LOOKS
// Returns the step to the next pixel's own coordinates. The shorter of the two steps stays on the same object.
vec3 object_space_step(ivec2 pixel, ivec2 along)
{
  vec3 middle = texelFetch(t_details, pixel, 0).xyz;
  vec3 forwards = pixel_texel(t_details, pixel + along).xyz - middle;
  vec3 backwards = middle - pixel_texel(t_details, pixel - along).xyz;
  return length(backwards) == 0.0 || (length(forwards) > 0.0 && length(forwards) < length(backwards)) ? forwards : backwards;
}
#endif

Patch in_pattern_space(int ring, Receiver receiver)
{
  Patch surface = receiver.surface;
#ifdef RICH_LOOKS
  if (ring_pattern_space(ring) == SPACE_OBJECT && u_has_details) {
    // Read again for each ring, since keeping it would take too many registers.
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    return patch_of(texelFetch(t_details, pixel, 0).xyz, object_space_step(pixel, ivec2(1, 0)), object_space_step(pixel, ivec2(0, 1)));
  }
  if (ring_pattern_space(ring) == SPACE_EMITTER) {
    surface.point = emitter_offset(ring, surface.point - ring_origin(ring));
    surface.step_x = emitter_offset(ring, surface.step_x);
    surface.step_y = emitter_offset(ring, surface.step_y);
    surface.normal = emitter_offset(ring, surface.normal);
    return surface;
  }
#endif
  surface.point += ring_pattern_offset(ring);
  return surface;
}

// The pass does not build unless every pattern has a branch, here or in `spatial_pattern`.
#pragma exhaustive PATTERN

// Returns the pattern's cover. `travel` is the wave's offset, and `blur` the change of its length across the filter.
float pattern_cover(int ring, Receiver receiver, vec3 travel, float blur)
{
  int pattern = ring_pattern(ring);
  if (pattern == PATTERN_OUTLINES) {
    return receiver.outline;
  }
  if (pattern == PATTERN_RANGE_RINGS) {
    float spacing = ring_pattern_spacing(ring);
    float facing = dot(travel, emitter_offset(ring, receiver.surface.normal)) / max(length(travel), 1e-20);
    float slope = sqrt(max(1.0 - facing * facing, 0.0));
    return stripes(length(travel) / spacing, min(ring_pattern_width(ring) / spacing, 1.0) * slope, blur / spacing);
  }
#ifdef RICH_LOOKS
  if (pattern == PATTERN_WIREFRAME) {
    float apart = u_has_details ? texelFetch(t_details, ivec2(gl_FragCoord.xy), 0).w : RS_FAR;
    float pixel = sqrt(length(receiver.surface.step_x) * length(receiver.surface.step_y));
    return line_cover(apart, ring_pattern_width(ring), pixel);
  }
#endif
  return spatial_pattern(ring, in_pattern_space(ring, receiver));
}

#ifdef LINE_OF_SIGHT
// Returns how much of the wave reaches the receiver. A ring that shades a mesh as smooth also ends smoothly on it,
// where the faces would cut it off in steps.
float exposure(int ring, Receiver receiver)
{
  vec3 point = receiver.surface.point;
  vec3 normal = receiver.surface.normal;
  if (receiver.normal_bits > 0.0 && ring_incidence(ring) + ring_rim(ring) > 0.0) {
    // Only a face in its own shadow is lifted to the smooth surface, so other shadows stay where they fall.
    bool is_turned_away = dot(normal, point - ring_origin(ring)) > 0.0;
    normal = unpacked_normal(receiver.normal_bits);
    point += (is_turned_away ? texelFetch(t_mesh_depth, ivec2(gl_FragCoord.xy), 0).w : 0.0) * normal;
  }
  Sight sight = sight_of(ring);
  Target target = target_of(sight, ivec2(gl_FragCoord.xy), point, normal, 1.0);
  float exposed = past_broad_things(sight, target, receiver.links);
  return exposed > 0.0 ? exposed * past_thin_things(sight, target) : 0.0;
}
#endif

// Dims the ring's colour so that the surface keeps its form.
float shading(int ring, Receiver receiver)
{
  vec3 point = receiver.surface.point;
  vec3 normal = receiver.normal_bits > 0.0 ? unpacked_normal(receiver.normal_bits) : receiver.surface.normal;
  vec3 offset = point - ring_origin(ring);
  float incidence = 0.5 - 0.5 * dot(normal, offset) / max(length(offset), 1e-20);
  float rim = 1.0 - abs(dot(normal, normalize(u_eye.xyz - u_eye.w * point)));
  return mix(1.0, incidence * incidence, ring_incidence(ring)) * mix(1.0, rim * rim, ring_rim(ring));
}

// Where a point lies in a ring.
struct Arrival {
  vec3 travel;  // the wave's offset
  float blur;   // the change of its length across the filter
  vec2 phase;   // in intervals ahead of the crest, and the filter's width in those
  float reach;  // what the range and the beam leave of the wave
};

Arrival arrival_at(int ring, Patch surface)
{
  vec3 offset = surface.point - ring_origin(ring);
  float strayed = 0.0;
#ifdef RICH_LOOKS
  if (ring_noise(ring) > 0.0) {
    strayed = ring_noise(ring) * fractal_noise(vec4(offset / ring_noise_size(ring), 0.0), 3, 1.0, 0.5, 2.0).y;
  }
#endif
  Arrival arrival;
  vec3 travel = wave_offset(ring, offset);
  float reached = length(travel);
  float angle_blur = min(length(surface.step_x), length(surface.step_y)) / max(reached, 1e-20);
  arrival.travel = travel;
  arrival.blur = abs(length(travel + wave_offset(ring, surface.step_x)) - reached) +
                 abs(length(travel + wave_offset(ring, surface.step_y)) - reached);
  arrival.reach = range_fade(ring, reached) * beam_cover(ring, travel, angle_blur);
  if (ring_spread(ring).x == 0.0) {
    // A flat wave starts from a whole plane, which would cut through the dark as a hard line.
    arrival.reach *= mix(1.0, soft_step(0.0, 0.5 * min(ring_interval(ring), ring_range(ring)), reached), u_darkness.x);
  }
  arrival.phase = vec2(reached + strayed - ring_travelled(ring), arrival.blur) / ring_interval(ring);
  if (ring_is_turning(ring)) {
    float turns = fract(bearing(travel.xy) / RS_TAU) + strayed / max(RS_TAU * reached, 1e-20);
    arrival.phase = vec2(turns - ring_travelled(ring), angle_blur / RS_TAU);
  }
  return arrival;
}

// Returns the ring's premultiplied light. In this order, few values are live at once.
vec4 ring_light(int ring, Receiver receiver, Arrival arrival)
{
  float shown = ring_pattern(ring) != PATTERN_NONE ? pattern_cover(ring, receiver, arrival.travel, arrival.blur) : 0.0;
  float reach = arrival.reach;
#ifdef LINE_OF_SIGHT
  reach *= ring_first_map(ring) >= 0 ? exposure(ring, receiver) : 1.0;
#endif
  Section section = cross_section(ring, arrival.phase.x, arrival.phase.y);
  revealed = max(revealed, section.wake * reach);
  shown = unit_clamp(shown * section.wake * ring_pattern_strength(ring));
  vec4 light = receiver.is_native ? vec4(0.0) : section.light;
  light += vec4(section.pattern_tint, 1.0) * (1.0 - section.light.a) * shown;
  return vec4(light.rgb * shading(ring, receiver), light.a) * reach;
}

vec4 with_ring(vec4 below, int ring, Receiver receiver)
{
  vec4 color = below;
  if (is_in_collection(receiver, ring_receivers(ring)) && (!receiver.is_native || ring_pattern(ring) == PATTERN_OUTLINES)) {
    Arrival arrival = arrival_at(ring, receiver.surface);
    if (arrival.reach > 0.0 && has_crest_within(ring, arrival.phase.x + vec2(-1.0, 1.0) * arrival.phase.y)) {
      color = laid_over(below, ring, ring_light(ring, receiver, arrival));
    }
  }
  return color;
}

Receiver receiver_at(ivec2 pixel, vec4 point)
{
  Receiver receiver;
  vec3 step_x = surface_step(pixel, point, ivec2(1, 0));
  receiver.surface = patch_of(point.xyz, step_x, surface_step(pixel, point, ivec2(0, 1)));
  receiver.links = int(point.w) / POINT_LINKS;
  receiver.outline = outline_at(pixel);
  receiver.normal_bits = (int(point.w) & POINT_MESH) != 0 ? pixel_texel(t_mesh_depth, pixel).z : 0.0;
  return receiver;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  ivec2 tile = tile_of(pixel);
  vec4 point = point_at(pixel);
  bool is_native = (u_native_kinds >> (int(point.w) & (POINT_LINKS - 1)) & 1) != 0;
  revealed = float(is_native || (int(point.w) / POINT_LINKS & (u_spared_bit | UNDARKENED_BIT)) != 0);
  vec4 color = vec4(0.0);
  if (catches_rings(point) && tile.y > 0) {
    Receiver receiver = receiver_at(pixel, point);
    receiver.is_native = is_native;
    for_each_ring(tile, color = with_ring(color, ring, receiver))
  }
  float darkness = point.w > 0.0 ? u_darkness.x * (1.0 - revealed) : u_darkness.y;
  o_color = vec4(color.rgb, mix(color.a, 1.0, darkness));
}
