// Writes the point behind a pixel along its shape's own axes. Shapes have no edges.

#include "world/nearest.glsl"

uniform sampler2D t_frames;  // for each node, the three rows that map a point into its empty's space

out vec4 o_details;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Ray ray = camera_ray(pixel);
  vec4 surface = pixel_texel(t_surface, pixel);
  o_details = vec4(0.0, 0.0, 0.0, RS_FAR);
  for (int axis = 0; axis < 3 && has_hit(surface); axis++) {
    vec4 row = table_texel(t_frames, 3 * node_of(surface) + axis);
    o_details[axis] = dot(row, vec4(ray.origin + surface.x * ray.direction, 1.0));
  }
}
