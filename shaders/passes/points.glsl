// The nearer of the mesh and the shape behind each pixel. See lib/points.glsl for the layout.

#include "lib/rays.glsl"

uniform sampler2D t_depth;  // of the meshes, and their links
uniform sampler2D t_hits;
uniform sampler2D t_normals;
uniform sampler2D t_materials;
uniform vec2 u_depth_error;
uniform bool u_has_links;
uniform bool u_see_through;

out vec4 o_point;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Ray ray = pixel_ray(pixel);
  vec2 mesh = pixel_texel(t_depth, pixel).xy;
  vec2 hit = pixel_texel(t_hits, pixel).xy;
  float t = mesh.x * ray.per_depth;
  float flags = mesh.x < RS_FAR ? float(POINT_MESH) + float(POINT_LINKS) * mesh.y : 0.0;
  // Where the two coincide, as a new box does with the start-up cube, the mesh wins instead of noise.
  float margin = min(u_depth_error.x + u_depth_error.y * hit.x * hit.x, footprint_at(ray, hit.x));
  margin += 0.02 * footprint_at(ray, hit.x);
  if (hit.y != 0.0 && (hit.x + margin < t || u_see_through)) {
    t = hit.x;
    flags = float(POINT_SHAPE);
    if (u_has_links) {
      int node = int(texelFetch(t_normals, pixel, 0).w);
      flags += float(POINT_LINKS) * table_texel(t_materials, node * MATERIAL_TEXELS + 2).z;
    }
  }
  o_point = flags > 0.0 ? vec4(ray.origin + t * ray.direction, flags) : vec4(0.0);
}
