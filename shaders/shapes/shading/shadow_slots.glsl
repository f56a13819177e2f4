// Packs a texel of shadows: a byte for each slot, three to a word. It holds the blocked share, or UNKNOWN_SHADOW.
// The sky is slot 0, and the batch's lamps follow.

#include "world/lights.glsl"

#define WEAR_SLOT 8  // where shadows are kept for the next frame, there are too few lamps to need this one

uniform bool u_ambient_occlusion;
uniform bool u_refines;  // t_shadows holds every other texel
uniform bool u_recalls;  // t_shadows holds what recall.frag.glsl has found

struct Slots {
  ivec3 words;
  int wanted;  // a bit for each that is not filled yet
};

// Only the first batch has the sky.
int first_slot()
{
  return u_ambient_occlusion && u_lamps.x == 0 ? 0 : 1;
}

Slots slots_of(vec4 texel)
{
  Slots slots;
  slots.words = ivec3(texel.xyz);
  slots.wanted = int(texel.w);
  return slots;
}

Slots unknown_slots()
{
  return slots_of(vec4(0.0, 0.0, 0.0, float((2 << (u_lamps.y - u_lamps.x)) - (1 << first_slot()))));
}

int as_byte(float share)
{
  return int(round(share * float(UNKNOWN_SHADOW - 1)));
}

Slots with_slot(Slots slots, int slot, int share)
{
  int bits = share << (8 * (slot % 3));
  slots.words |= ivec3(slot < 3 ? bits : 0, slot / 3 == 1 ? bits : 0, slot > 5 ? bits : 0);
  slots.wanted &= ~(1 << slot);
  return slots;
}

float share_in(Slots slots, int slot)
{
  int word = slot < 3 ? slots.words.x : slot < 6 ? slots.words.y : slots.words.z;
  return float((word >> (8 * (slot % 3))) & 255) / float(UNKNOWN_SHADOW - 1);
}
