// Whatever is soft is found at a coarser grid of pixels, and interpolated along surfaces.

#include "common/helpers.glsl"

uniform int u_grid_stride;
uniform ivec2 u_grid_offset;  // differs from sample to sample, so that a still picture gains detail

ivec2 grid_pixel(ivec2 texel, ivec2 size)
{
  return min(texel * u_grid_stride + u_grid_offset, size - 1);
}

vec2 grid_place(ivec2 pixel)
{
  return vec2(pixel - u_grid_offset) / float(u_grid_stride);
}

vec4 tent_weights(vec2 place)
{
  vec2 share = fract(place);
  return vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.yy, share.yy);
}

// Returns the weights of the four texels round a place, from how far their depths lie from its own, in texel widths.
vec4 grid_weights(vec2 place, vec4 gaps)
{
  vec4 apart = min(abs(gaps) / 3.0, 1e3);
  vec4 falloff = 1.0 + apart * apart;
  return (tent_weights(place) + 1e-3 * float(u_grid_stride - 1)) / (falloff * falloff);
}

// Shadows are first found at every other texel. The mean of four of those serves in between, unless they disagree,
// as on a sharp edge, or lie on other surfaces. Then this is negative, and the texel needs rays of its own.
float mean_if_consistent(vec4 values, vec4 weights, float tolerance)
{
  float total = dot(weights, vec4(1.0));
  float mean = dot(weights, values) / max(total, 1e-30);
  float variance = dot(weights, (values - mean) * (values - mean)) / max(total, 1e-30);
  return total > 0.02 && variance <= tolerance * tolerance ? mean : -1.0;
}
