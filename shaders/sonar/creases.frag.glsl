// Writes 1 on the creases and silhouettes of a picture of surface points.

#include "world/points.glsl"

uniform int u_width;  // in pixels

out vec4 o_crease;

// Returns the normal, and the longest step to a neighbour on the same surface.
vec4 slope_at(ivec2 pixel, vec4 point)
{
  vec3 step_x = surface_step(pixel, point, ivec2(1, 0));
  vec3 step_y = surface_step(pixel, point, ivec2(0, 1));
  return vec4(surface_normal(step_x, step_y), max(length(step_x), length(step_y)));
}

// The angle between two faces is the same from any view, so a crease does not come and go along its length.
float crease_towards(ivec2 other, vec4 point, vec4 slope)
{
  vec4 neighbour = point_at(other);
  if (neighbour.w == 0.0) {
    return 1.0;
  }
  vec4 beyond = slope_at(other, neighbour);
  vec3 span = neighbour.xyz - point.xyz;
  // On one surface the span leans no further from their mean plane than the two faces do, and is as long as a step.
  float lean = abs(dot(span, slope.xyz + beyond.xyz)) / max(length(span), 1e-20) - distance(slope.xyz, beyond.xyz);
  float steps = length(span) / max(float(u_width) * max(slope.w, beyond.w), 1e-20);
  float gap = max(soft_step(0.08, 0.24, lean), soft_step(2.0, 4.0, steps));
  // The facets of a smooth model meet at under 25 degrees.
  return max(soft_step(0.1, 0.25, 1.0 - dot(slope.xyz, beyond.xyz)), gap);
}

// Says whether the surface runs on straight to both sides, as far as any normal below is taken. Most pixels need no
// more.
bool is_straight(ivec2 pixel, vec4 point, ivec2 along)
{
  ivec2 last = textureSize(t_points, 0) - 1;
  vec4 after = point_at(min(pixel + along, last));
  vec4 before = point_at(max(pixel - along, ivec2(0)));
  vec3 ahead = after.xyz - point.xyz;
  vec3 behind = point.xyz - before.xyz;
  return after.w == point.w && before.w == point.w && distance(ahead, behind) < 0.1 * length(ahead);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 point = point_at(pixel);
  float crease = 0.0;
  bool is_flat = is_straight(pixel, point, ivec2(u_width + 1, 0)) && is_straight(pixel, point, ivec2(0, u_width + 1));
  if (catches_rings(point) && !is_flat) {
    vec4 slope = slope_at(pixel, point);
    ivec2 along = ivec2(u_width, 0);
    for (int side = 0; side < 4; side++) {
      crease = max(crease, crease_towards(clamp(pixel + along, ivec2(0), textureSize(t_points, 0) - 1), point, slope));
      along = ivec2(-along.y, along.x);
    }
  }
  o_crease = vec4(crease);
}
