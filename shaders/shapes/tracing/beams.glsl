// Says where the rays of a block of pixels may meet a surface, as shapes/tracing/beam.frag.glsl stores it.
//
// A beam's texel: the depth before which there is none, the thickness of the slices behind that, and
// two words with a bit for each slice that is clear.

#include "common/helpers.glsl"

#define BEAM_SLICES (2 * WORD_BITS)

uniform sampler2D t_beams;
uniform int u_block;  // the side of a beam's block of pixels
uniform float u_far;  // the farthest depth

vec4 beam_of(ivec2 pixel)
{
  return pixel_texel(t_beams, pixel / u_block);
}

// Returns the first place from `t` on that is not known to be clear. The beam's depths must be scaled to the ray.
float past_clear_slices(vec4 beam, float t)
{
  int slice = int(clamp((t - beam.x) / max(beam.y, 1e-30), 0.0, float(BEAM_SLICES)));
  int in_first = slice + findLSB(~(int(beam.z) >> min(slice, WORD_BITS)));
  int next = in_first + (in_first < WORD_BITS ? 0 : findLSB(~(int(beam.w) >> max(in_first - WORD_BITS, 0))));
  return next > slice ? beam.x + float(next) * beam.y : t;
}
