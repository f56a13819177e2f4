// Draws the crests in the air: thin sheets of light, which are brightest where a ray grazes them.

#include "common/camera.glsl"
#include "sonar/rings.glsl"
#include "world/points.glsl"

#define SHELL_CRESTS 6  // of a continuous wave

uniform int u_ring_count;

out vec4 o_color;

// `facing` is the cosine between the ray and the sheet's normal.
vec4 with_sheet(vec4 below, int ring, Ray ray, float t, float depth, float facing, float share)
{
  vec3 offset = ray.origin + t * ray.direction - ring_origin(ring);
  float reached = length(offset);
  float cover = ring_shell(ring) * share * mix(0.012, 1.0, pow(1.0 - facing, 4.0)) * soft_step(0.0, 0.12, facing);
  // It fades as the camera passes through it.
  cover *= t < depth ? soft_step(0.0, 0.2 * reached, t) : 0.0;
  cover *= range_fade(ring, reached) * beam_cover(ring, wave_offset(ring, offset), 0.01);
  return laid_over(below, ring, vec4(ring_color(ring), 1.0) * unit_clamp(cover));
}

vec4 with_shell(vec4 color, int ring, Ray ray, float depth)
{
  vec3 start = wave_offset(ring, ray.origin - ring_origin(ring));
  vec3 heading = wave_offset(ring, ray.direction);
  float travelled = ring_travelled(ring);
  if (ring_is_turning(ring)) {
    vec2 across = turned(start.xy, -RS_TAU * travelled);
    vec2 onwards = turned(heading.xy, -RS_TAU * travelled);
    float t = -across.y / (onwards.y == 0.0 ? 1e-20 : onwards.y);
    bool is_lit = across.x + t * onwards.x > 0.0 && travelled < 1.0;
    return with_sheet(color, ring, ray, t, depth, abs(onwards.y), float(is_lit));
  }
  float pace = max(length(heading), 1e-10);
  float nearest = -dot(start, heading) / (pace * pace);
  float missed_by = length(start + nearest * heading);
  for (int crest = 0; crest < (ring_is_pulse(ring) ? 1 : SHELL_CRESTS); crest++) {
    float radius = travelled + float(crest) * ring_interval(ring);
    float share = ring_is_pulse(ring) ? 1.0 : 1.0 - radius / (float(SHELL_CRESTS) * ring_interval(ring));
    if (radius > missed_by) {
      float half_chord = sqrt(radius * radius - missed_by * missed_by);
      float facing = min(half_chord * pace / radius, 1.0);
      color = with_sheet(color, ring, ray, nearest + half_chord / pace, depth, facing, share);
      color = with_sheet(color, ring, ray, nearest - half_chord / pace, depth, facing, share);
    }
  }
  return color;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Ray ray = camera_ray(pixel);
  vec4 point = point_at(pixel);
  float depth = point.w > 0.0 ? distance(point.xyz, ray.origin) : RS_FAR;
  vec4 color = vec4(0.0);
  for (int ring = 0; ring < u_ring_count; ring++) {
    color = with_shell(color, ring, ray, depth);
  }
  o_color = color;
}
