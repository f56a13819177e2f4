// Finds the share of a mesh's light that the shapes take away, at the pixels of the shadow grid. Batches of lamps add
// up.

#include "shapes/shading/caught_shadows.glsl"
#include "shapes/shading/direct_light.glsl"
#include "world/depth_normal.glsl"
#include "world/environment.glsl"
#include "world/nearest.glsl"

#define DARKNESS_TOLERANCE 0.07

uniform int u_lamp_count;

out vec4 o_darkness;  // and the mesh's depth
out vec4 o_kept;  // the words of shadow_slots.glsl, and that depth

// Says whether shapes hide all the pixels that would use this one.
bool is_covered(ivec2 pixel)
{
  for (int i = 0; i < 5; i++) {
    ivec2 corner = i < 4 ? 2 * ivec2(i & 1, i >> 1) - 1 : ivec2(0);
    if (u_see_through || shown_shape_depth(pixel + corner * (u_grid_stride - 1)) == RS_FAR) {
      return false;
    }
  }
  return true;
}

void main()
{
  ivec2 pixel = grid_pixel(ivec2(gl_FragCoord.xy), textureSize(t_depth, 0));
  vec2 mesh = texelFetch(t_depth, pixel, 0).xy;
  float depth = mesh.x;
  o_darkness = vec4(0.0, u_lamps.x == 0 ? depth : 0.0, 0.0, 0.0);
  o_kept = vec4(0.0, 0.0, 0.0, RS_FAR);
  if (depth == RS_FAR || mesh.y >= float(HOLDOUT_BIT)) {
    return;
  }
  if (u_refines) {
    Caught coarser = caught_at(0.5 * floor(gl_FragCoord.xy), depth, 2 * u_grid_stride);
    float darkness = mean_if_consistent(coarser.darkness, coarser.weights, DARKNESS_TOLERANCE);
    if (darkness >= 0.0) {
      o_darkness.x = u_lamps.x > 0 ? 0.0 : is_same(coarser.darkness, vec4(0.0)) ? NO_SHADOW_NEAR : darkness;
      return;
    }
  }
  if (is_covered(pixel)) {
    o_darkness.y = u_lamps.x == 0 ? RS_FAR : 0.0;
    return;
  }
  Ray ray = camera_ray(pixel);
  // Two pixels apart, since the viewport's depth comes in coarse steps.
  Receiver receiver = receiver_at(ray, depth * ray.per_depth, depth_normal(pixel, depth, 2));

  Slots slots = unknown_slots();
  if (u_recalls) {
    slots = slots_of(texelFetch(t_shadows, ivec2(gl_FragCoord.xy), 0));
  }
  float blocked_sky = 0.0;
  float blocked = 0.0;
  for (int slot = first_slot(); slot <= u_lamps.y - u_lamps.x; slot++) {
    Incoming light = slot_light(receiver, slot);
    float irradiance = slot == 0 ? 0.0 : dot(lambert(receiver.normal, light), vec3(1.0));
    bool is_lit = slot == 0 || irradiance > 0.0;
    if ((slots.wanted & (1 << slot)) != 0) {
      slots = with_slot(slots, slot, is_lit ? as_byte(blocked_share(receiver, light, slot == 0)) : UNKNOWN_SHADOW);
    }
    float share = share_in(slots, slot) > 1.001 ? 0.0 : share_in(slots, slot);
    blocked_sky = slot == 0 ? share : blocked_sky;
    blocked += irradiance * ((light.flags & LIGHT_FILL) != 0 ? blocked_sky : share);
  }
  o_kept = vec4(vec3(slots.words), depth);
  if (blocked > 0.0 || blocked_sky > 0.0) {
    float total = dot(sky_diffuse(receiver.normal), vec3(1.0));
    blocked += total * blocked_sky;
    for (int lamp = 0; lamp < u_lamp_count; lamp++) {
      total += dot(lambert(receiver.normal, incoming_light(lamp, receiver.origin - u_camera)), vec3(1.0));
    }
    o_darkness.x = blocked / (total + 1e-6);
  }
}
