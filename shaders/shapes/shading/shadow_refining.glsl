// Fills the slots on which the coarser grid of shadows agrees, so that only sharp edges take more rays.

#include "shapes/shading/shadow_slots.glsl"
#include "shapes/shading/shadow_texels.glsl"

#define SHADOW_TOLERANCE 0.13

Shadows coarser_shadows(ivec2 texel, float t, float footprint)
{
  return shadows_at(0.5 * vec2(texel), t, 2.0 * float(u_grid_stride) * footprint);
}

Slots interpolated_slots(Slots slots, Shadows coarser)
{
  for (int slot = first_slot(); slot <= u_lamps.y - u_lamps.x; slot++) {
    vec4 shares = blocked_shares(coarser, slot);
    vec4 weights = known_weights(coarser, shares);
    bool faces_away = dot(coarser.weights, vec4(1.0)) > max(0.02, 10.0 * dot(weights, vec4(1.0)));
    float share = mean_if_consistent(shares, weights, SHADOW_TOLERANCE);
    if ((slots.wanted & (1 << slot)) != 0 && (faces_away || share >= 0.0)) {
      slots = with_slot(slots, slot, faces_away ? UNKNOWN_SHADOW : as_byte(share));
    }
  }
  return slots;
}
