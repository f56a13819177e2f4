// Soft shadows and ambient occlusion from the shapes.
//
// Only distances below the tree's exact reach are used, and those always come from a cell's list, never
// from its bound. That keeps the cells out of the picture.

#include "lib/field.glsl"

#define OCCLUSION_SAMPLES 5
#define SHADOW_STEPS 96

// How open a cone is, from 0 to 1. With no `spread` it is the hemisphere, for ambient occlusion.
// `slope` is how fast the distance grows at the start, below 1 on stretched or twisted shapes.
float openness(vec3 origin, vec3 direction, vec2 span, float spread, float slope, float jitter)
{
  bool ambient = spread == 0.0;
  float reach = u_grid.z;
  float stride = reach / float(OCCLUSION_SAMPLES);
  vec2 range = vec2((0.5 + jitter) * stride, 0.0);
  range.y = range.x + reach - 0.5 * stride;
  if (!ambient) {
    vec2 near_shapes = box_span(origin, safe_inverse(direction), u_grid.x > 0.0 ? vec3(u_grid.x) : u_bounds + reach);
    range = vec2(max(span.x * (1.0 + jitter), near_shapes.x), min(span.y, near_shapes.y));
  }

  float open = 1.0;
  float t = range.x;
  for (int i = 0; i < SHADOW_STEPS && t < range.y && open > -1.0; i++) {
    vec3 point = origin + t * direction;
    float radius = min(ambient ? t : t * spread, reach);
    Cell cell = find_cell(point);
    float value = cell.value > 0.0 ? known_clearance(cell, point) : -1.0;
    if (value < radius) {
      value = field_distance(cell, point);
    }
    float clearance = clamp(value / (radius * slope), -1.0, 1.0);
    if (ambient) {
      open -= (1.0 - max(clearance, 0.0)) * 1.7 * max(1.0 - t / (reach + stride), 0.0) / float(OCCLUSION_SAMPLES);
      t += stride;
    }
    else {
      open = min(open, clearance);
      t += max(value - 0.7 * radius, max(0.4 * radius, 0.5 * abs(value)) + float(i) / float(SHADOW_STEPS) * 0.05 * t);
    }
  }
  return ambient ? unit_clamp(open) : soft_step(-1.0, 1.0, open);
}
