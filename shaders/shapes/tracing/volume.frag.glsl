// Marches through fog in even steps, as far as the nearest surface.

#include "shapes/field/material.glsl"
#include "shapes/field/field.glsl"
#include "common/camera.glsl"

uniform sampler2D t_points;
uniform vec2 u_span;  // the nearest and farthest depth
uniform vec2 u_stride;  // pixels of t_points for each one of the target
uniform float u_step;
uniform float u_seed;

out vec4 o_color;

void main()
{
  Ray ray = camera_ray(ivec2(gl_FragCoord.xy));
  vec3 origin = ray.origin + u_camera;
  vec4 surface = pixel_texel(t_points, ivec2(gl_FragCoord.xy * u_stride));
  vec2 span = box_span(origin, safe_inverse(ray.direction), u_bounds);
  span.x = max(span.x, u_span.x * ray.per_depth);
  span.y = min(span.y, surface.w > 0.0 ? dot(surface.xyz - ray.origin, ray.direction) : u_span.y * ray.per_depth);
  float stride = max(u_step, (span.y - span.x) / float(MAX_VOLUME_STEPS));

  wants_material = true;
  gradient_width = 0.0;
  field_material = node_material(0);
  vec3 light = vec3(0.0);
  float through = 1.0;
  float t = span.x - stride * (u_seed < 0.0 ? 0.0 : fract(pixel_noise(gl_FragCoord.xy) + u_seed));
  for (int i = 0; i <= MAX_VOLUME_STEPS && t < span.y && through > 1.0 / 512.0; i++) {
    vec2 piece = vec2(max(t, span.x), min(t + stride, span.y));
    vec3 point = origin + 0.5 * (piece.x + piece.y) * ray.direction;
    Cell cell = find_cell(point);
    float value = cell.value > 0.0 ? known_clearance(cell, point) : -1.0;
    if (value < stride) {
      value = field_distance(cell, point);
      // Fog thins out over one step at its surface, which hides the steps and keeps its amount.
      float amount = (piece.y - piece.x) * unit_clamp(0.5 - value / stride);
      float thickness = field_material.finish.w * amount;
      float absorbed = 1.0 - exp(-thickness);
      float glow = field_material.finish.z * amount * (thickness > 1e-4 ? absorbed / thickness : 1.0);
      light += through * field_material.color.rgb * (absorbed + glow);
      through *= 1.0 - absorbed;
    }
    t += stride * max(floor(value / stride - 0.5), 1.0);
  }
  o_color = vec4(light, 1.0 - through);
}
