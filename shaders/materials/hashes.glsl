// Defines the hashes behind Blender's textures. They must be the same ones, or a cut-out would have other holes.

uint rotated_left(uint bits, uint count)
{
  return (bits << count) | (bits >> (32u - count));
}

// Returns Bob Jenkins's lookup3, of the first 1 to 4 words.
uint hash_words(ivec4 words, int count)
{
  uint start = 0xdeadbeefu + 4u * uint(count) + 13u;
  uint a = start + uint(words.x);
  uint b = start + (count > 1 ? uint(words.y) : 0u);
  uint c = start + (count > 2 ? uint(words.z) : 0u);
  if (count > 3) {
    a = (a - c) ^ rotated_left(c, 4u);
    c += b;
    b = (b - a) ^ rotated_left(a, 6u);
    a += c;
    c = (c - b) ^ rotated_left(b, 8u);
    b += a;
    a = (a - c) ^ rotated_left(c, 16u);
    c += b;
    b = (b - a) ^ rotated_left(a, 19u);
    a += c;
    c = (c - b) ^ rotated_left(b, 4u);
    b += a;
    a += uint(words.w);
  }
  c = (c ^ b) - rotated_left(b, 14u);
  a = (a ^ c) - rotated_left(c, 11u);
  b = (b ^ a) - rotated_left(a, 25u);
  c = (c ^ b) - rotated_left(b, 16u);
  a = (a ^ c) - rotated_left(c, 4u);
  b = (b ^ a) - rotated_left(a, 14u);
  return (c ^ b) - rotated_left(b, 24u);
}

// Returns a hash from 0 to 1.
float hash_floats(vec4 values, int count)
{
  ivec4 words = ivec4(int(floatBitsToUint(values.x)), int(floatBitsToUint(values.y)), int(floatBitsToUint(values.z)),
                      int(floatBitsToUint(values.w)));
  return float(hash_words(words, count)) / 4294967295.0;
}

// Returns Jarzynski and Olano's pcg2d and pcg3d (2020) of signed words, scaled from 0 to 1.
vec3 hash_pcg(ivec3 cell, int dimensions)
{
  ivec3 words = cell * 1664525 + 1013904223;
  for (int turn = 0; turn < 2; turn++) {
    if (dimensions == 2) {
      words.x += words.y * 1664525;
      words.y += words.x * 1664525;
    }
    else {
      words.x += words.y * words.z;
      words.y += words.z * words.x;
      words.z += words.x * words.y;
    }
    if (turn == 0) {
      words = words ^ (words >> 16);
    }
  }
  return vec3(words & 0x7fffffff) / 2147483647.0;
}
