// Says whether a change can alter the occlusion or a shadow at a point, or `within` some distance of it.

#include "shapes/patching/changes.glsl"
#include "world/lights.glsl"

uniform vec2 u_reaches;  // of occlusion and of penumbras

// The other balls are tried only if the first is felt, and only until one of them is.
int next_ball(int ball, bool is_felt)
{
  return is_felt == (ball == 0) ? ball + 1 : u_ball_count;
}

// Occlusion looks within a ball that rests on the surface. An unknown normal is zero.
bool is_occluded_by(int ball, vec3 point, vec3 normal, float within)
{
  float reach = u_reaches.x * (ball_slack(ball) + 1.0 - dot(normal, normal));
  return distance(point + u_reaches.x * normal, ball_centre(ball)) < ball_radius(ball) + within + reach;
}

bool is_shadowed_by(int ball, vec3 point, Incoming light, float within)
{
  vec3 offset = ball_centre(ball) - point;
  float radius = ball_radius(ball) + within;
  float along = dot(offset, light.direction);
  float farthest = max(along + radius + ball_slack(ball) * u_reaches.y, 0.0);
  float penumbra = min(farthest * clamp(light.spread, 0.03, 0.7), u_reaches.y);
  return length(offset - clamp(along, 0.0, light.range) * light.direction) < radius + ball_slack(ball) * penumbra;
}

bool feels_change(vec3 point, vec3 normal, float within, Incoming light, bool is_sky)
{
  int ball = 0;
  bool is_felt;
  do {
    is_felt = is_sky ? is_occluded_by(ball, point, normal, within) : is_shadowed_by(ball, point, light, within);
    ball = next_ball(ball, is_felt);
  } while (ball < u_ball_count);
  return is_felt;
}
