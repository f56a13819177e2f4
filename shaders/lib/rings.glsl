// The table of rings: one for each continuous emitter, and for each pulse in flight.
//
// Texels:  0  origin, range                                 5  z axis, half angle
//          1  distance travelled, interval, exponent, gain  6  x axis, edge softness
//          2  colour, where the fade starts                 7  pattern, spacing, line width, strength
//          3  is a pulse, form, width behind, width ahead   8  the camera within the pattern, first map
//          4  trail colour, receivers' bit                  9  strength, is additive

#include "lib/common.glsl"

uniform sampler2D t_rings;

vec4 ring_texel(int ring, int slot)
{
  return table_texel(t_rings, ring * RING_TEXELS + slot);
}

// How far a wave of this form travels to reach the offset. Never changes faster than the offset.
float wave_distance(int form, vec3 offset, vec3 axis)
{
  float along = dot(offset, axis);
  return form == FORM_PLANE                      ? along :
         form == FORM_SPHERE || form == FORM_CONE ? length(offset) :
                                                   length(offset - along * axis);
}
