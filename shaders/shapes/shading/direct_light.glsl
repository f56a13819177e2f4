// Finds how much of the sky, or of a lamp, the shapes keep from a point.

#include "common/camera.glsl"
#include "shapes/shading/occlusion.glsl"
#include "shapes/shading/pixel_grid.glsl"
#include "shapes/shading/shadow_slots.glsl"

uniform float u_seed;  // negative for no jitter

struct Receiver {
  vec3 origin;  // of its shadow rays: just off the surface, in the program's space
  vec3 normal;
  float footprint;
  float slope;  // how fast the distance grows along the normal
};

Receiver receiver_at(Ray ray, float t, vec3 gradient)
{
  Receiver receiver;
  receiver.normal = normalize(gradient);
  receiver.footprint = footprint_at(ray, t);
  receiver.origin = ray.origin + u_camera + t * ray.direction + 0.25 * receiver.footprint * receiver.normal;
  receiver.slope = clamp(length(gradient), 0.05, 1.0);
  return receiver;
}

// One loop takes the sky and all the lamps, so that the driver compiles the interpreter once.
Incoming slot_light(Receiver receiver, int slot)
{
  return incoming_light(u_lamps.x + max(slot - 1, 0), receiver.origin - u_camera);
}

float blocked_share(Receiver receiver, Incoming light, bool is_sky)
{
  if (!is_sky && (light.flags & LIGHT_SHADOWS) == 0) {
    return 0.0;
  }
  return 1.0 - cone_visibility(receiver.origin,
                        is_sky ? receiver.normal : light.direction,
                        vec2(max(2.0 * receiver.footprint, 0.02 * u_grid.z), light.range),
                        is_sky ? 0.0 : clamp(light.spread, 0.03, 0.7),
                        receiver.slope,
                        u_seed < 0.0 ? 0.5 : u_seed);  // the same in every pixel: noise would show as hatching
}
