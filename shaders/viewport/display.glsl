// Applies the scene's view transform, from the table that output/viewport/view_transform.py has Blender fill.

#include "common/helpers.glsl"

#define ASSUMED_BACKDROP 0.1

uniform sampler2D t_view_table;  // a lattice of sRGB colours: red across, then green, and blue upwards
uniform vec3 u_view;             // the exposure's factor, 1 / gamma, and whether to use the table

vec3 decoded_srgb(vec3 color)
{
  return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

vec3 view_transformed(vec3 color)
{
  vec3 stops = log2(1.0 + max(color * u_view.x, 0.0) / VIEW_TABLE_TOE) / VIEW_TABLE_STOPS;
  vec3 place = min(stops, 0.99999) * float(VIEW_TABLE_SIDE - 1);
  vec3 result = vec3(0.0);
  for (int i = 0; i < 8; i++) {
    ivec3 corner = ivec3(place) + (ivec3(i, i >> 1, i >> 2) & 1);
    vec3 tent = 1.0 - abs(vec3(corner) - place);
    ivec2 texel = ivec2(corner.r + VIEW_TABLE_SIDE * corner.g, corner.b);
    result += tent.r * tent.g * tent.b * texelFetch(t_view_table, texel, 0).rgb;
  }
  return decoded_srgb(pow(result, vec3(u_view.y)));
}

// A render mixes the layer in before the view transform, and the viewport after it. This is exact where
// the layer is opaque, and elsewhere exact over a backdrop of the assumed grey.
vec4 to_display(vec4 layer)
{
  if (u_view.z == 0.0 || is_same(layer, vec4(0.0))) {
    return layer;
  }
  vec3 mixed = view_transformed(layer.rgb + (1.0 - layer.a) * ASSUMED_BACKDROP);
  if (layer.a == 1.0) {
    return vec4(mixed, 1.0);
  }
  vec3 backdrop = view_transformed(vec3(ASSUMED_BACKDROP));
  vec3 darkening = 1.0 - mixed / max(backdrop, 1e-6);
  float alpha = is_same(layer.rgb, vec3(0.0)) ? unit_clamp(darkening.g) : layer.a;
  return vec4(max(mixed - (1.0 - alpha) * backdrop, 0.0), alpha);
}
