// Defines what the fragment stages of the depth pass share.

uniform float u_clearance;   // back faces this near are left out, so that an emitter sees out of a shoe
uniform vec3 u_depth_scale;  // near clip, and the scale and extent of the logarithm

bool is_within_clearance(vec3 position, bool is_back)
{
  return is_back && length(position) < u_clearance;
}

// Returns a logarithmic depth, so that surfaces sort correctly under any clip range.
float sorting_depth(vec3 position)
{
  return log2(1.0 + max(-position.z - u_depth_scale.x, 0.0) * u_depth_scale.y) / u_depth_scale.z;
}
