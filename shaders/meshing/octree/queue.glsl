// The blocks are judged in rounds, in the order of their making. Only the GPU knows how many wait, so a round
// takes as many as it was dispatched for, and leaves the rest to the next.

#include "meshing/tables.glsl"

uniform sampler2D t_queue;  // the first block that waits, and the number of all blocks

#define first_waiting int(fetch(t_queue, 0).x)
#define block_count int(fetch(t_queue, 0).y)
