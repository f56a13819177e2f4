// 1 on the creases and silhouettes of a picture of surface points.

#include "world/points.glsl"

uniform int u_width;  // in pixels

out vec4 o_crease;

vec3 normal_at(ivec2 pixel, vec4 point)
{
  return surface_normal(surface_step(pixel, point, ivec2(1, 0)), surface_step(pixel, point, ivec2(0, 1)));
}

// The angle between two faces is the same from any view, so a crease does not come and go along its length.
float crease_towards(ivec2 other, vec4 point, vec3 normal)
{
  vec4 neighbour = point_at(other);
  if (neighbour.w == 0.0) {
    return 1.0;
  }
  vec3 beyond = normal_at(other, neighbour);
  vec3 span = neighbour.xyz - point.xyz;
  // On one surface the span leans no further from their mean plane than the two faces do. Across a gap it may.
  float gap = 0.5 * (abs(dot(span, normal + beyond)) / max(length(span), 1e-20) - distance(normal, beyond));
  // The facets of a smooth model meet at under 25 degrees.
  return max(soft_step(0.1, 0.25, 1.0 - dot(normal, beyond)), soft_step(0.04, 0.12, gap));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 point = point_at(pixel);
  float crease = 0.0;
  if (catches_rings(point)) {
    vec3 normal = normal_at(pixel, point);
    ivec2 along = ivec2(u_width, 0);
    for (int side = 0; side < 4; side++) {
      crease = max(crease, crease_towards(clamp(pixel + along, ivec2(0), textureSize(t_points, 0) - 1), point, normal));
      along = ivec2(-along.y, along.x);
    }
  }
  o_crease = vec4(crease);
}
