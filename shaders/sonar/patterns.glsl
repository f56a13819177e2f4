// Patterns that a wave reveals. Each gives the share of a pixel that it covers.

#include "sonar/rings.glsl"
#include "world/points.glsl"

struct Patch {
  vec3 step_x;  // across the filter's width
  vec3 step_y;
  vec3 normal;
  float edge;  // 1 on creases and silhouettes
};

float stripes_integral(float place, float width)
{
  return floor(place) * width + min(fract(place), width);
}

// Stripes centred on whole numbers, averaged over `blur`.
float stripes(float place, float width, float blur)
{
  float start = fract(place + 0.5 * width);
  float reach = max(0.5 * blur, 1e-4);
  return (stripes_integral(start + reach, width) - stripes_integral(start - reach, width)) / (2.0 * reach);
}

float dots(vec2 place, float width, float blur)
{
  float radius = min(width, 0.5);
  float sharp = 1.0 - soft_step(radius - 0.6 * blur, radius + 0.6 * blur, length(fract(place + 0.5) - 0.5));
  // Dots smaller than a pixel keep their total light, and melt into their average before they can moire.
  sharp *= min(1.0, pow(radius / max(0.45 * blur, 1e-9), 2.0));
  return mix(sharp, RS_PI * radius * radius, soft_step(0.2, 0.5, blur));
}

float crease(ivec2 pixel, vec3 point, ivec2 along)
{
  vec4 after = pixel_texel(t_points, pixel + along);
  vec4 before = pixel_texel(t_points, pixel - along);
  if (after.w == 0.0 || before.w == 0.0) {
    return 1.0;
  }
  vec3 forwards = after.xyz - point;
  vec3 backwards = point - before.xyz;
  float sizes = length(forwards) * length(backwards);
  return sizes > 0.0 ? soft_step(0.06, 0.22, 1.0 - dot(forwards, backwards) / sizes) : 0.0;
}

float edge_at(ivec2 pixel, vec3 point, int width)
{
  return max(crease(pixel, point, ivec2(width, 0)), crease(pixel, point, ivec2(0, width)));
}

// `wave` is the distance and its change per pixel.
float pattern_cover(int ring, vec3 point, vec2 wave, Patch surface)
{
  int pattern = ring_pattern(ring);
  float spacing = ring_pattern_spacing(ring);
  vec3 place = point / spacing;
  vec3 blur = (abs(surface.step_x) + abs(surface.step_y)) / spacing;
  float width = min(ring_pattern_width(ring) / spacing, 1.0);
  if (pattern == PATTERN_OUTLINES) {
    return surface.edge;
  }
  if (pattern == PATTERN_RANGE_RINGS) {
    return stripes(wave.x / spacing, width, wave.y / spacing);
  }
  if (pattern == PATTERN_DOTS) {
    vec3 facing = abs(surface.normal);
    vec4 plane = facing.z >= max(facing.x, facing.y) ? vec4(place.xy, blur.xy) :
                 facing.y >= facing.x                ? vec4(place.xz, blur.xz) :
                                                       vec4(place.yz, blur.yz);
    return dots(plane.xy, width, max(plane.z, plane.w));
  }
  // Lines are cuts by planes. They keep their width on slopes, and leave surfaces that lie in a plane.
  vec3 slope = sqrt(max(1.0 - surface.normal * surface.normal, 0.0));
  vec3 widths = width * slope;
  vec3 lines = vec3(stripes(place.x, widths.x, blur.x),
                    stripes(place.y, widths.y, blur.y),
                    stripes(place.z + 0.5, widths.z, blur.z));
  lines *= smoothstep(0.02, 0.1, slope);
  return pattern == PATTERN_SCAN_LINES ? lines.y :
         pattern == PATTERN_CONTOURS   ? lines.z :
                                         1.0 - (1.0 - lines.x) * (1.0 - lines.y) * (1.0 - lines.z);
}
