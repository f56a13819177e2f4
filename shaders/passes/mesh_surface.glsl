// Describes the visible meshes as hits and normals, so that the light pass can shade them.

#include "lib/points.glsl"
#include "lib/rays.glsl"

uniform vec2 u_stride;  // pixels of t_points for each one of the target

out vec4 o_hit;
out vec4 o_normal;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy * u_stride);
  vec4 point = texelFetch(t_points, pixel, 0);
  Ray ray = pixel_ray(ivec2(gl_FragCoord.xy));
  // Two pixels apart, since the viewport's depth comes in coarse steps.
  vec3 normal = surface_normal(surface_step(pixel, point, ivec2(2, 0)), surface_step(pixel, point, ivec2(0, 2)));
  bool is_mesh = (int(point.w) & POINT_MESH) != 0;
  o_hit = vec4(dot(point.xyz - ray.origin, ray.direction), float(is_mesh), 0.0, 0.0);
  o_normal = vec4(normal == vec3(0.0) ? -ray.direction : normal, 0.0);
}
