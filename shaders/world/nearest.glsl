// Decides which is nearer behind a pixel: the mesh or the shape.

#include "common/camera.glsl"
#include "shapes/tracing/surface.glsl"

uniform sampler2D t_depth;  // of the meshes, and their links
uniform sampler2D t_surface;
uniform vec2 u_depth_error;
uniform bool u_see_through;

bool is_shape_in_front(Ray ray, vec4 surface, float mesh_depth)
{
  // Where the two coincide, as a new box does with the start-up cube, the mesh wins instead of noise.
  float t = surface.x;
  float footprint = footprint_at(ray, t);
  float margin = min(u_depth_error.x + u_depth_error.y * t * t, footprint) + 0.02 * footprint;
  return has_hit(surface) && (t + margin < mesh_depth * ray.per_depth || u_see_through);
}

// Returns the shape's depth, or RS_FAR where no shape shows.
float shown_shape_depth(ivec2 pixel)
{
  Ray ray = camera_ray(pixel);
  vec4 surface = pixel_texel(t_surface, pixel);
  return is_shape_in_front(ray, surface, pixel_texel(t_depth, pixel).x) ? surface.x / ray.per_depth : RS_FAR;
}
