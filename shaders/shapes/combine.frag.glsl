// The shapes among the meshes: themselves where they are in front, and elsewhere their shadows and ghosts.

#include "shapes/caught_shadows.glsl"
#include "shapes/enlarging.glsl"
#include "world/nearest.glsl"

uniform bool u_has_shadows;
uniform vec2 u_ghost;  // the opacity of hidden shapes, and of those that are selected

out vec4 o_color;

float darkness_at(ivec2 pixel, float depth)
{
  vec2 place = grid_place(pixel);
  if (pixel_texel(t_shadows, ivec2(floor(place))).x < 0.0) {
    return 0.0;
  }
  Caught caught = caught_at(place, depth, u_grid_stride);
  return unit_clamp(dot(caught.weights, caught.darkness) / dot(caught.weights, vec4(1.0)));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 surface = texelFetch(t_surface, pixel, 0);
  float mesh_depth = pixel_texel(t_depth, pixel).x;
  o_color = vec4(0.0);
  if (has_hit(surface)) {
    float ghost = mix(u_ghost.x, u_ghost.y, selection_of(surface));
    if (is_same(u_color_scale, vec2(1.0))) {
      o_color = texelFetch(t_color, pixel, 0);
    }
    else {
      o_color = enlarged_color(gl_FragCoord.xy);
      o_color *= soft_step(0.2, 0.8, o_color.a) / max(o_color.a, 1e-6);  // it ends before the enlarged surface does
    }
    o_color *= is_shape_in_front(camera_ray(pixel), surface, mesh_depth) ? 1.0 : ghost;
  }
  if (o_color.a < 1.0 && mesh_depth < RS_FAR && u_has_shadows) {
    o_color.a += (1.0 - o_color.a) * darkness_at(pixel, mesh_depth);
  }
}
