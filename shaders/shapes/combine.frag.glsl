// The shapes among the meshes: themselves where they are in front, and elsewhere their shadows and ghosts.

#include "shapes/shadow_grid.glsl"
#include "world/nearest.glsl"

uniform sampler2D t_color;
uniform sampler2D t_shadows;  // as shadow_catcher.frag.glsl writes them
uniform bool u_has_shadows;
uniform vec2 u_ghost;         // the opacity of hidden shapes, and of those that are selected

out vec4 o_color;

float darkness_at(ivec2 pixel, float depth)
{
  vec2 place = shadow_place(pixel);
  ivec2 corner = ivec2(floor(place));
  vec4 lower = vec4(pixel_texel(t_shadows, corner).xy, pixel_texel(t_shadows, corner + ivec2(1, 0)).xy);
  vec4 upper = vec4(pixel_texel(t_shadows, corner + ivec2(0, 1)).xy, pixel_texel(t_shadows, corner + 1).xy);
  vec4 weights = shadow_weights(place, (vec4(lower.yw, upper.yw) - depth) / pixel_width(depth));
  return unit_clamp(dot(weights, vec4(lower.xz, upper.xz)) / dot(weights, vec4(1.0)));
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
