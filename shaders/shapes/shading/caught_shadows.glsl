// Reads what shadow_catcher.frag.glsl has written.

#include "common/camera.glsl"
#include "shapes/shading/pixel_grid.glsl"

#define NO_SHADOW_NEAR (-1e-9)  // a darkness which says that the next texels up and to the right have none either

uniform sampler2D t_shadows;

struct Caught {
  vec4 darkness;  // of the four texels round a place
  vec4 weights;
};

// Returns the caught shadow at a pixel. `stride` is a texel's width in pixels.
Caught caught_at(vec2 place, float depth, int stride)
{
  ivec2 corner = ivec2(floor(place));
  vec4 lower = vec4(pixel_texel(t_shadows, corner).xy, pixel_texel(t_shadows, corner + ivec2(1, 0)).xy);
  vec4 upper = vec4(pixel_texel(t_shadows, corner + ivec2(0, 1)).xy, pixel_texel(t_shadows, corner + 1).xy);
  Caught caught;
  caught.darkness = vec4(lower.xz, upper.xz);
  caught.weights = grid_weights(place, (vec4(lower.yw, upper.yw) - depth) / (float(stride) * pixel_width(depth)));
  return caught;
}
