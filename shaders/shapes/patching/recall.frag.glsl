// Looks up each texel's shadows among those of the last frame, and lists the slots that need rays all the same.
//
// Shadows do not depend on the view. But each resampling blurs them a little, so a texel adds up its wear, and is traced
// again before that shows.

#include "common/camera.glsl"
#include "shapes/patching/darkening.glsl"
#include "shapes/shading/shadow_refining.glsl"

#define WIDEST_GAP 8.0  // in texel widths: a texel that lies farther before or behind is on another surface
#define SURFACE_GAP 0.4  // the same for the mean of the four
#define BLUR_WEAR 12.0
#define STRETCH_WEAR 1.5
#define EARLY_WEAR 0.4  // at which a texel is traced when its block has its turn

uniform sampler2D t_hits;
uniform bool u_hits_are_depths;
uniform sampler2D t_kept;
uniform int u_kept_stride;
uniform mat4 u_to_kept;  // from a point to its texel there times w, its depth, and w
uniform vec4 u_kept_eye;  // the last camera's place, and 1; or without perspective the way to it, and 0
uniform float u_kept_zoom;  // a texel's width there, for each unit of w
uniform int u_turn;

out vec4 o_recalled;  // the words of shadow_slots.glsl, and a bit for each slot that needs rays

// A surface that faces away from a lamp goes on doing so, unless it has changed itself.
bool has_changed(vec3 point, int slot, bool faces_away)
{
  Incoming light = incoming_light(max(slot - 1, 0), point);
  light.range = faces_away ? 0.0 : light.range;
  return feels_change(point, vec3(0.0), 0.0, light, slot == 0);
}

// Neighbours are traced in the same frame, since a GPU runs them together.
bool has_turn(ivec2 pixel)
{
  ivec2 block = pixel / (2 * TILE_SIZE);
  return ((block.x + 2 * block.y + u_turn) & 3) == 0;
}

Slots recalled_slots(ivec2 pixel, Ray ray, float t)
{
  Slots slots = unknown_slots();
  vec3 point = ray.origin + t * ray.direction;
  vec4 seen = u_to_kept * vec4(point, 1.0);
  vec2 place = seen.xy / seen.w;
  vec2 last = vec2(textureSize(t_kept, 0) - 1);
  if (!(seen.w > 0.0 && all(lessThan(abs(place - 0.5 * last), 0.5 * last + 0.01)))) {
    return slots;
  }
  ivec2 corner = ivec2(floor(place));
  vec4 a = pixel_texel(t_kept, corner);
  vec4 b = pixel_texel(t_kept, corner + ivec2(1, 0));
  vec4 c = pixel_texel(t_kept, corner + ivec2(0, 1));
  vec4 d = pixel_texel(t_kept, corner + ivec2(1, 1));
  Shadows kept = shadows_of(a, b, c, d);

  vec3 sight = u_kept_eye.w * point - u_kept_eye.xyz;
  float width = u_kept_zoom * seen.w;
  vec4 gaps = (vec4(a.w, b.w, c.w, d.w) - (u_kept_eye.w > 0.0 && !u_hits_are_depths ? length(sight) : seen.z)) / width;
  gaps = clamp(gaps, -2.0 * WIDEST_GAP, 2.0 * WIDEST_GAP);
  kept.weights = tent_weights(place) * step(abs(gaps), vec4(WIDEST_GAP));
  float cover = dot(kept.weights, vec4(1.0));
  if (!(cover > 0.3 && abs(dot(kept.weights, gaps)) < SURFACE_GAP * cover + 2.0 * cover * (1.0 - cover))) {
    return slots;
  }
  kept.weights /= cover;

  // The picture of a surface stretches as the camera nears it, and as it turns from a steep slope towards the camera.
  vec2 share = fract(place);
  float blur = dot(share, 1.0 - share) + (1.0 - cover);
  float slope = dot(kept.weights, abs(gaps)) / max(sqrt(blur), 0.05);
  float zoom = width / (float(u_kept_stride) * pixel_width(t / ray.per_depth));
  float stretch = abs(zoom - 1.0) + (1.0 + slope) * distance(normalize(sight), ray.direction);

  float contrast = 0.0;
  Slots found = slots;
  for (int slot = first_slot(); slot <= u_lamps.y - u_lamps.x; slot++) {
    vec4 shares = blocked_shares(kept, slot);
    vec4 weights = known_weights(kept, shares);
    float known = dot(weights, vec4(1.0));
    bool faces_away = known < 0.1;
    float mean = dot(weights, shares) / max(known, 1e-30);
    if (slot > 0 && (lamp_flags(slot - 1) & LIGHT_SHADOWS) == 0) {
      found = with_slot(found, slot, 0);
    }
    else if (u_ball_count == 0 || !has_changed(point, slot, faces_away)) {
      found = with_slot(found, slot, faces_away ? UNKNOWN_SHADOW : as_byte(mean));
      contrast = max(contrast, faces_away ? 0.0 : dot(weights, abs(shares - mean)) / known);
    }
  }
  float wear = dot(kept.weights, blocked_shares(kept, WEAR_SLOT)) + BLUR_WEAR * contrast + STRETCH_WEAR * stretch;
  bool is_worn = wear > (has_turn(pixel) && stretch + blur > 0.01 ? EARLY_WEAR : 1.0);
  if (!is_worn && found.wanted != slots.wanted) {
    slots = with_slot(found, WEAR_SLOT, as_byte(wear));
  }
  return slots;
}

// What the coarser grid has recalled is resampled once more, and so passes on more than its wear.
Slots refined_slots(Slots slots, Shadows coarser)
{
  Slots refined = interpolated_slots(slots, coarser);
  if (refined.wanted != slots.wanted && share_in(slots, WEAR_SLOT) == 0.0) {
    float wear = dot(coarser.weights, blocked_shares(coarser, WEAR_SLOT)) / dot(coarser.weights, vec4(1.0));
    refined = with_slot(refined, WEAR_SLOT, as_byte(min(1.5 * wear, 1.0)));
  }
  return refined;
}

void main()
{
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ivec2 pixel = grid_pixel(texel, textureSize(t_hits, 0));
  float t = texelFetch(t_hits, pixel, 0).x;
  o_recalled = vec4(0.0);
  if (t < RS_FAR) {
    Ray ray = camera_ray(pixel);
    t *= u_hits_are_depths ? ray.per_depth : 1.0;
    Slots slots = recalled_slots(pixel, ray, t);
    if (u_refines && slots.wanted != 0) {
      slots = refined_slots(slots, coarser_shadows(texel, t, footprint_at(ray, t)));
    }
    o_recalled = vec4(vec3(slots.words), float(slots.wanted));
  }
}
