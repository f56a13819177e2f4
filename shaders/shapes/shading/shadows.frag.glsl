// Finds the shadows and occlusion on the shapes, at the pixels of the shadow grid.

#undef TEXTURES
#define READS_NO_MATERIAL  // Metal has no sampler left for their table

#include "shapes/tracing/hit.glsl"
#include "shapes/shading/direct_light.glsl"
#include "shapes/shading/shadow_refining.glsl"
#include "world/distance_maps.glsl"

out vec4 o_shadows;  // the words of shadow_slots.glsl, and the distance along the ray

float past_meshes(Receiver receiver, Incoming light)
{
  bool all_round = (light.flags & LIGHT_ALL_ROUND) != 0;
  vec3 point = receiver.origin - u_camera;
  return light.first_map < 0 ? 1.0 : map_visibility(light.first_map, all_round, point, receiver.normal, 2);
}

void main()
{
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ivec2 pixel = grid_pixel(texel, textureSize(t_hits, 0));
  vec4 hit = texelFetch(t_hits, pixel, 0);
  Slots slots = slots_of(vec4(0.0));
  if (has_hit(hit)) {
    Ray ray = pixel_ray(pixel);
    slots = unknown_slots();
    if (u_recalls) {
      slots = slots_of(texelFetch(t_shadows, texel, 0));
    }
    else if (u_refines) {
      slots = interpolated_slots(slots, coarser_shadows(texel, hit.x, footprint_at(ray, hit.x)));
    }
    if (slots.wanted != 0) {
      Receiver receiver = receiver_at(ray, hit.x, facing_the_ray(hit_gradient(ray, hit.xy, false), ray, hit.xy));
      do {
        int slot = findLSB(slots.wanted);
        Incoming light = slot_light(receiver, slot);
        int share = UNKNOWN_SHADOW;
        if (slot == 0 || !is_same(lambert(receiver.normal, light), vec3(0.0))) {
          float open = slot == 0 ? 1.0 : past_meshes(receiver, light);
          if (open > 0.0 && hit.y >= 0.0) {
            open *= 1.0 - blocked_share(receiver, light, slot == 0);
          }
          share = as_byte(1.0 - open);
        }
        slots = with_slot(slots, slot, share);
      } while (slots.wanted != 0);
    }
  }
  o_shadows = vec4(vec3(slots.words), hit.x);
}
