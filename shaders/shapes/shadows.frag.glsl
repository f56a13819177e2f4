// The shadows and occlusion on the shapes, at the pixels of the shadow grid.

#include "shapes/hit.glsl"
#include "shapes/direct_light.glsl"

// A byte for each slot, three to a channel: the blocked share, or UNKNOWN_SHADOW. Then the distance along the ray.
out vec4 o_shadows;

void main()
{
  ivec2 pixel = shadow_pixel(ivec2(gl_FragCoord.xy), textureSize(t_hits, 0));
  vec4 hit = texelFetch(t_hits, pixel, 0);
  ivec3 words = ivec3(0);
  if (has_hit(hit) && hit.y >= 0.0) {
    Ray ray = pixel_ray(pixel);
    Receiver receiver = receiver_at(ray, hit.x, hit_gradient(ray, hit.xy, false));
    for (int slot = first_slot(); slot <= u_lamps.y - u_lamps.x; slot++) {
      Incoming light = slot_light(receiver, slot);
      int share = UNKNOWN_SHADOW;
      if (slot == 0 || !is_same(lambert(receiver.normal, light), vec3(0.0))) {
        share = int(round(blocked_share(receiver, light, slot == 0) * float(UNKNOWN_SHADOW - 1)));
      }
      int bits = share << (8 * (slot % 3));
      words |= ivec3(slot < 3 ? bits : 0, slot / 3 == 1 ? bits : 0, slot > 5 ? bits : 0);
    }
  }
  o_shadows = vec4(vec3(words), hit.x);
}
