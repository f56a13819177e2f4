// A slope is the field's gradient, and in w its distance. Distances can fall short, so the gradient can be short too.

#define LEAST_STEEPNESS 0.01
#define CREASE_COSINE 0.992  // between a vertex's normal and the mean of its faces', below which it may lie on a crease
#define STENCIL 0.005  // of a cell's side: the width over which gradients are taken

vec3 slope_normal(vec4 slope)
{
  float steepness = length(slope.xyz);
  return steepness > 0.0 ? slope.xyz / steepness : vec3(0.0, 0.0, 1.0);
}

// How far the point lies above the surface, to first order. A stencil that straddles a crease can find no slope at all.
float slope_height(vec4 slope, float side)
{
  return abs(slope.w) < STENCIL * side ? slope.w : slope.w / max(length(slope.xyz), LEAST_STEEPNESS);
}
