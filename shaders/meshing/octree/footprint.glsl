// The size of a camera's pixels at each place, from a PixelFootprint of core/meshing/footprint.py.

// What lies outside the frame shows only in mirrors and shadows, so its pixels count as larger.
#define UNSEEN_GROWTH 2.0
#define LEAST_UNSEEN_PIXEL 0.001  // in radians
// Distant ground is seen edge on, and has far more area than it shows.
#define MOST_GROUND_GROWTH 16.0

uniform vec3 u_eye;
uniform vec3 u_forward;
uniform float u_eye_slack;
uniform float u_nearest;
uniform float u_horizon;  // beyond this there is only ground
uniform vec2 u_pixel;
uniform vec2 u_frame_radius;
uniform float u_coarseness;

float least_pixel(vec3 point, float radius)
{
  float away = max(distance(point, u_eye), 1e-20);
  float reach = radius + u_eye_slack;
  float least = max(away - reach, u_nearest);
  float pixel = u_pixel.x + least * u_pixel.y * clamp(least / u_horizon, 1.0, MOST_GROUND_GROWTH);
  float angle = acos(clamp(dot(point - u_eye, u_forward) / away, -1.0, 1.0));
  // The frame's radius is widened by the step to which the camera's direction was rounded.
  bool is_unseen = angle > asin(min((reach + 2.0 * u_frame_radius.x) / away, 1.0)) + 1.3 * u_frame_radius.y;
  return u_coarseness * (is_unseen ? max(UNSEEN_GROWTH * pixel, least * LEAST_UNSEEN_PIXEL) : pixel);
}
