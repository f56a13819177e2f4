// Looks up each texel's shadows among those of the last frame, and lists the slots that need rays all the same.
//
// Shadows do not depend on the view. But each resampling blurs them a little, so a texel adds up its wear, and is traced
// again before that shows.

#include "common/camera.glsl"
#include "shapes/patching/darkening.glsl"
#include "shapes/shading/shadow_refining.glsl"

#define WIDEST_GAP 8.0  // in texel widths: a texel that lies farther before or behind is on another surface
#define SURFACE_GAP 0.4  // the same for the mean of the four
#define LEAST_COSINE 0.9  // of the angle between the two views of a point
// A texel is worn out at 1.
#define BEND_WEAR 16.0  // for each unit by which a parabola corrects a share
#define BLUR_WEAR 12.0  // and for each unit of contrast where none can
#define STRETCH_WEAR 1.5
#define EARLY_WEAR 0.4  // at which a texel is traced when its block has its turn

uniform sampler2D t_hits;
uniform bool u_on_meshes;  // then the hits are depths, and the kept texels twice as wide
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

// The last frame's texels round a point, mirrored so that the nearest comes first.
struct Taps {
  Shadows square;  // the four round it
  Shadows beyond;  // the two behind the nearest, along x and along y
  vec2 share;      // how far the point lies from the nearest
  vec4 gaps;       // how far each of the square lies behind the point, in texel widths
  vec2 slope;      // of those, in the picture's own axes
};

Taps taps_round(vec2 place, float t, float width)
{
  ivec2 nearest = ivec2(floor(place + 0.5));
  ivec2 towards = 2 * ivec2(step(vec2(nearest), place)) - 1;
  vec4 a = pixel_texel(t_kept, nearest);
  vec4 b = pixel_texel(t_kept, nearest + ivec2(towards.x, 0));
  vec4 c = pixel_texel(t_kept, nearest + ivec2(0, towards.y));
  vec4 d = pixel_texel(t_kept, nearest + towards);
  vec4 e = pixel_texel(t_kept, nearest - ivec2(towards.x, 0));
  vec4 f = pixel_texel(t_kept, nearest - ivec2(0, towards.y));
  Taps taps;
  taps.share = abs(place - vec2(nearest));
  taps.gaps = clamp((vec4(a.w, b.w, c.w, d.w) - t) / width, -2.0 * WIDEST_GAP, 2.0 * WIDEST_GAP);
  vec4 is_near = step(abs(taps.gaps), vec4(WIDEST_GAP));
  vec2 behind = clamp((vec2(e.w, f.w) - t) / width, -2.0 * WIDEST_GAP, 2.0 * WIDEST_GAP);
  taps.square = shadows_of(a, b, c, d);
  taps.square.weights = tent_weights(taps.share) * is_near;
  taps.beyond = shadows_of(e, f, a, a);
  taps.beyond.weights = vec4(step(abs(behind), vec2(WIDEST_GAP)), 0.0, 0.0) * is_near.x * is_near.yzxx;
  taps.slope = vec2(towards) * mix(taps.gaps.x - behind, taps.gaps.yz - taps.gaps.x, is_near.yz);
  return taps;
}

// Returns a slot's blocked share, or -1 if the surface faces away, and the wear that resampling it adds.
vec2 resampled(Taps taps, int slot)
{
  vec4 shares = blocked_shares(taps.square, slot);
  vec4 weights = known_weights(taps.square, shares);
  float known = dot(weights, vec4(1.0));
  if (known < 0.1) {
    return vec2(-1.0, 0.0);
  }
  float mean = dot(weights, shares) / known;
  float contrast = dot(weights, abs(shares - mean)) / known;
  // A straight line between two texels would blur. A parabola through three does not, where the third can be trusted.
  vec4 beyond = blocked_shares(taps.beyond, slot);
  vec2 has_third = known_weights(taps.beyond, beyond).xy * step(0.999, known);
  vec2 bends = 0.5 * taps.share * (1.0 - taps.share) * has_third * (beyond.xy + shares.yz - 2.0 * shares.x);
  float wear = BEND_WEAR * (abs(bends.x) + abs(bends.y)) + BLUR_WEAR * contrast * (1.0 - has_third.x * has_third.y);
  return vec2(unit_clamp(mean - clamp(bends.x + bends.y, -contrast, contrast)), wear);
}

Slots recalled_slots(ivec2 pixel, Ray ray, float t)
{
  Slots slots = unknown_slots();
  vec3 point = ray.origin + t * ray.direction;
  vec4 seen = u_to_kept * vec4(point, 1.0);
  vec3 sight = u_kept_eye.w * point - u_kept_eye.xyz;
  vec2 place = seen.xy / seen.w;
  vec2 middle = 0.5 * vec2(textureSize(t_kept, 0) - 1);
  bool was_in_view = seen.w > 0.0 && all(lessThan(abs(place - middle), middle + 0.01));
  if (!was_in_view || dot(normalize(sight), ray.direction) < LEAST_COSINE) {
    return slots;
  }
  float width = u_kept_zoom * seen.w;
  Taps taps = taps_round(place, u_kept_eye.w > 0.0 && !u_on_meshes ? length(sight) : seen.z, width);
  float cover = dot(taps.square.weights, vec4(1.0));
  taps.square.weights /= max(cover, 1e-30);
  if (!(cover > 0.3 && abs(dot(taps.square.weights, taps.gaps)) < SURFACE_GAP + 2.0 * (1.0 - cover))) {
    return slots;
  }
  taps.beyond.weights *= step(0.999, cover);

  // The picture of a surface stretches as the camera nears it, and as it turns towards the camera.
  // It is seen edge-on once it has shrunk by 1.
  vec4 onwards = u_to_kept * vec4(ray.direction, 0.0);
  float shrinking = dot(taps.slope, onwards.xy - place * onwards.w) * u_kept_zoom;
  float zoom = width / (float(u_kept_stride) * pixel_width(t / ray.per_depth));
  float wear = STRETCH_WEAR * (max(zoom - 1.0, 0.0) + max(-shrinking, 0.0)) + step(0.5, shrinking);

  float blur = 0.0;
  Slots found = slots;
  for (int slot = first_slot(); slot <= u_lamps.y - u_lamps.x; slot++) {
    vec2 kept = resampled(taps, slot);
    if (slot > 0 && (lamp_flags(slot - 1) & LIGHT_SHADOWS) == 0) {
      found = with_slot(found, slot, 0);
    }
    else if (u_ball_count == 0 || !has_changed(point, slot, kept.x < 0.0)) {
      found = with_slot(found, slot, kept.x < 0.0 ? UNKNOWN_SHADOW : as_byte(kept.x));
      blur = max(blur, kept.y);
    }
  }
  bool has_moved = taps.share.x + taps.share.y > 0.01;
  wear += (u_on_meshes ? 2.0 : 1.0) * blur + dot(taps.square.weights, blocked_shares(taps.square, WEAR_SLOT));
  if (wear < (has_moved && has_turn(pixel) ? EARLY_WEAR : 1.0) && found.wanted != slots.wanted) {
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
    t *= u_on_meshes ? ray.per_depth : 1.0;
    Slots slots = recalled_slots(pixel, ray, t);
    if (u_refines && slots.wanted != 0) {
      slots = refined_slots(slots, coarser_shadows(texel, t, footprint_at(ray, t)));
    }
    o_recalled = vec4(vec3(slots.words), float(slots.wanted));
  }
}
