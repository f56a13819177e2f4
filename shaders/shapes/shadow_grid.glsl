// Shadows and occlusion are soft, so they are found at a coarser grid of pixels, and interpolated along surfaces.

#include "common/helpers.glsl"

uniform int u_shadow_stride;
uniform ivec2 u_shadow_offset;  // differs from sample to sample, so that a still picture gains detail

ivec2 shadow_pixel(ivec2 texel, ivec2 size)
{
  return min(texel * u_shadow_stride + u_shadow_offset, size - 1);
}

vec2 shadow_place(ivec2 pixel)
{
  return vec2(pixel - u_shadow_offset) / float(u_shadow_stride);
}

// The weights of the four texels round a pixel, from how far their depths lie from its own, in pixel widths.
vec4 shadow_weights(vec2 place, vec4 gaps)
{
  vec2 share = fract(place);
  vec4 tent = vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.yy, share.yy);
  vec4 apart = min(abs(gaps) / (3.0 * float(u_shadow_stride)), 1e3);
  vec4 falloff = 1.0 + apart * apart;
  return (tent + 1e-3 * float(u_shadow_stride - 1)) / (falloff * falloff);
}
