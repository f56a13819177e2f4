// Numbers the eight cells of a block, and the eight corners of a cell.

ivec3 octant_steps(int octant)
{
  return ivec3(octant, octant >> 1, octant >> 2) & 1;
}

int octant_at(ivec3 steps)
{
  return steps.x + 2 * steps.y + 4 * steps.z;
}

// Returns where a cell's corner stands in a table that has 27 rows for each block.
int corner_row(int cell, int corner)
{
  ivec3 place = octant_steps(cell) + octant_steps(corner);
  return 27 * (cell >> 3) + place.x + 3 * place.y + 9 * place.z;
}
