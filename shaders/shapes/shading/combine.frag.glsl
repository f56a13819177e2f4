// Draws the shapes among the meshes: themselves where they are in front, and elsewhere their shadows and ghosts.

#include "shapes/shading/caught_shadows.glsl"
#include "shapes/shading/enlarging.glsl"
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
  bool is_enlarged = !is_same(u_color_scale, vec2(1.0));
  if (is_enlarged && !has_hit(surface) && surface.y != 0.0) {
    surface.x = surface.y;  // the rim that upsample.frag.glsl marks
  }
  if (has_hit(surface)) {
    float ghost = mix(u_ghost.x, u_ghost.y, selection_of(surface));
    if (!is_enlarged) {
      o_color = texelFetch(t_color, pixel, 0);
    }
    else {
      o_color = enlarged_color(gl_FragCoord.xy);
      o_color *= unit_clamp((o_color.a - 0.125) / 0.87) / max(o_color.a, 1e-6);  // it ends where the rim does
    }
    o_color *= is_shape_in_front(camera_ray(pixel), surface, mesh_depth) ? 1.0 : ghost;
  }
  if (o_color.a < 1.0 && mesh_depth < RS_FAR && u_has_shadows) {
    o_color.a += (1.0 - o_color.a) * darkness_at(pixel, mesh_depth);
  }
}
