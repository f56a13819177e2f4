// Defines the verdicts that a cell gives on the entries of its parent's list. They are kept from the step that asks for
// room to the one that writes, so that no shape is evaluated twice.

#include "common/helpers.glsl"

// A group's verdict is that of its closing entry.
#define VERDICT_DROP 0
#define VERDICT_KEEP 1
#define VERDICT_START 2     // keep it, and drop all that stands before it in its group
#define VERDICT_DISSOLVE 3  // the same for a group, which then need not stay one
#define VERDICT_BITS 2
#define WORD_VERDICTS (WORD_BITS / VERDICT_BITS)

layout(r32f) uniform image2D i_verdicts;

int verdict_words(int entries)
{
  return (entries + WORD_VERDICTS - 1) / WORD_VERDICTS;
}
