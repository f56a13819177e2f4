// Adds its share of the reflections to what the camera sees.

#include "shapes/shading/pixel_grid.glsl"
#include "shapes/tracing/surface.glsl"

uniform sampler2D t_surface;
uniform sampler2D t_color;
uniform sampler2D t_share;
uniform sampler2D t_beyond;   // what each pixel shows if its ray meets nothing
uniform sampler2D t_mirrors;  // the surface at the grid's pixels
uniform sampler2D t_reflections;
uniform float u_seed;  // negative for no scatter

out vec4 o_color;

// A texel's mirror can stand in for the pixel's if it lies as deep and faces the same way.
float mirror_mismatch(vec4 surface, vec3 normal, ivec2 texel)
{
  vec4 mirror = pixel_texel(t_mirrors, texel);
  float apart = 150.0 * abs(mirror.x / surface.x - 1.0) + 18.0 * distance(normal_of(mirror), normal);
  return onwards_of(mirror) == onwards_of(surface) ? apart : RS_FAR;
}

vec3 interpolated_reflection(ivec2 pixel, vec4 surface)
{
  vec3 normal = normal_of(surface);
  vec2 place = grid_place(pixel);
  ivec2 corner = ivec2(floor(place));
  vec4 weights = grid_weights(place,
                              vec4(mirror_mismatch(surface, normal, corner),
                                   mirror_mismatch(surface, normal, corner + ivec2(1, 0)),
                                   mirror_mismatch(surface, normal, corner + ivec2(0, 1)),
                                   mirror_mismatch(surface, normal, corner + ivec2(1, 1))));
  vec4 sum = 1e-5 * vec4(texelFetch(t_beyond, pixel, 0).rgb, 1.0);  // for a sliver that the grid has missed
  for (int i = 0; i < 4; i++) {
    sum += weights[i] * vec4(pixel_texel(t_reflections, corner + ivec2(i & 1, i >> 1)).rgb, 1.0);
  }
  return sum.rgb / sum.a;
}

// Rough reflections are averaged over the block of texels that shared their scattered rays.
vec3 denoised_reflection(ivec2 pixel, vec4 surface, vec3 reflection)
{
  float blur = soft_step(0.02, 0.1, roughness_of(surface));
  vec4 sum = 1e-5 * vec4(reflection, 1.0);
  for (int i = 0; i < 9 && blur > 0.0; i++) {
    ivec2 tap = ivec2(grid_place(pixel) + 0.5) + ivec2(i % 3, i / 3) - 1;
    vec4 mirror = pixel_texel(t_mirrors, tap);
    bool is_alike = onwards_of(mirror) == RAY_REFLECTS && abs(mirror.x - surface.x) <= 0.03 * abs(surface.x);
    sum += is_alike ? vec4(pixel_texel(t_reflections, tap).rgb, 1.0) : vec4(0.0);
  }
  return mix(reflection, sum.rgb / sum.a, blur);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  o_color = texelFetch(t_color, pixel, 0);
  vec3 share = texelFetch(t_share, pixel, 0).rgb;
  if (!is_same(share, vec3(0.0))) {
    vec4 surface = texelFetch(t_surface, pixel, 0);
    vec3 reflection;
    if (u_grid_stride > 1) {
      reflection = interpolated_reflection(pixel, surface);
    }
    else {
      reflection = texelFetch(t_reflections, pixel, 0).rgb;
    }
    if (u_seed >= 0.0) {
      reflection = denoised_reflection(pixel, surface, reflection);
    }
    o_color.rgb += share * reflection;
  }
}
