// The shapes among the meshes: themselves where they are in front, and elsewhere their shadows and ghosts.

#include "shapes/caught_shadows.glsl"
#include "world/nearest.glsl"

uniform sampler2D t_color;
uniform bool u_has_shadows;
uniform vec2 u_ghost;  // the opacity of hidden shapes, and of those that are selected

out vec4 o_color;

float darkness_at(ivec2 pixel, float depth)
{
  Caught caught = caught_at(grid_place(pixel), depth, u_grid_stride);
  return unit_clamp(dot(caught.weights, caught.darkness) / dot(caught.weights, vec4(1.0)));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 surface = texelFetch(t_surface, pixel, 0);
  float mesh_depth = pixel_texel(t_depth, pixel).x;
  o_color = vec4(0.0, 0.0, 0.0, mesh_depth < RS_FAR && u_has_shadows ? darkness_at(pixel, mesh_depth) : 0.0);
  if (has_hit(surface)) {
    float ghost = mix(u_ghost.x, u_ghost.y, selection_of(surface));
    float opacity = is_shape_in_front(camera_ray(pixel), surface, mesh_depth) ? 1.0 : ghost;
    o_color = mix(o_color, texelFetch(t_color, pixel, 0), opacity);
  }
}
