// Evaluates the gradient, the distance and the material at a point.

#include "shapes/field/material.glsl"
#include "shapes/field/field.glsl"

// Leaves the material in `field_material`. With no `width` there may be no gradient.
vec4 probe(vec3 point, float width, bool with_material)
{
  field_material = node_material(0);
  field_gradient = vec3(0.0);
  wants_material = with_material;
  gradient_width = 0.5 * width;
  float value = field_distance(find_cell(point), point);
  return vec4(field_gradient, value);
}
