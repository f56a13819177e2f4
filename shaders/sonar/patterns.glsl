// Defines the patterns that a wave reveals. Each gives the share of a pixel that it covers.

#include "sonar/rings.glsl"
#ifdef RICH_LOOKS
#include "sonar/pattern_images.glsl"
#endif

// A pixel's piece of the surface, in some space.
struct Patch {
  vec3 point;
  vec3 step_x;  // across the filter's width
  vec3 step_y;
  vec3 normal;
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

// Returns the two coordinates that vary most across the surface, and their blur. Seen from outside, images stand
// upright.
vec4 planar_projection(vec3 place, vec3 blur, vec3 normal)
{
  vec3 facing = abs(normal);
  return facing.z >= max(facing.x, facing.y) ? vec4(place.x, place.y, blur.xy) :
         facing.y >= facing.x                ? vec4(-sign(normal.y) * place.x, place.z, blur.xz) :
                                               vec4(sign(normal.x) * place.y, place.z, blur.yz);
}

// Returns how much of a pixel a line of this width covers, from the distance to its middle.
float line_cover(float apart, float width, float blur)
{
  float reach = max(0.5 * blur, 1e-3 * width);
  return unit_clamp((min(apart + reach, 0.5 * width) - max(apart - reach, -0.5 * width)) / max(2.0 * reach, 1e-20));
}

// Returns the cover of the patterns that depend on the place alone.
float spatial_pattern(int ring, Patch surface)
{
  int pattern = ring_pattern(ring);
  float spacing = ring_pattern_spacing(ring);
  vec3 place = surface.point / spacing;
  vec3 blur = (abs(surface.step_x) + abs(surface.step_y)) / spacing;
  float width = min(ring_pattern_width(ring) / spacing, 1.0);
  vec4 plane = planar_projection(place, blur, surface.normal);
  if (pattern == PATTERN_DOTS) {
    return dots(plane.xy, width, max(plane.z, plane.w));
  }
#ifdef RICH_LOOKS
  if (pattern == PATTERN_IMAGE) {
    plane.yw /= ring_pattern_image_aspect(ring);
    return ring_pattern_image(ring) > 0 ? pattern_image_cover(ring_pattern_image(ring) - 1, plane.xy, max(plane.z, plane.w)) : 0.0;
  }
#endif
  // Lines are cuts by planes. They keep their width on slopes, and leave surfaces that lie in a plane.
  vec3 slope = sqrt(max(1.0 - surface.normal * surface.normal, 0.0));
  vec3 widths = width * slope;
  vec3 lines = vec3(stripes(place.x, widths.x, blur.x),
                    stripes(place.y, widths.y, blur.y),
                    stripes(place.z + 0.5, widths.z, blur.z));
  lines *= smoothstep(0.02, 0.1, slope);
  return pattern == PATTERN_SCAN_LINES ? lines.y :
         pattern == PATTERN_CONTOURS   ? lines.z :
         pattern == PATTERN_GRID       ? 1.0 - (1.0 - lines.x) * (1.0 - lines.y) * (1.0 - lines.z) :
                                         0.0;
}
