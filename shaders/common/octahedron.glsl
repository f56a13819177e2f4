// Maps directions to the square from -1 to 1 and back, after Meyer et al., "On Floating-Point Normal Vectors".

vec2 folded_octahedron(vec2 place)
{
  return (1.0 - abs(place.yx)) * (2.0 * step(0.0, place) - 1.0);
}

vec2 octahedral_place(vec3 direction)
{
  vec2 place = direction.xy / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-30);
  return direction.z < 0.0 ? folded_octahedron(place) : place;
}

vec3 octahedral_direction(vec2 place)
{
  float z = 1.0 - abs(place.x) - abs(place.y);
  return normalize(vec3(z < 0.0 ? folded_octahedron(place) : place, z));
}
