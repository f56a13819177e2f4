// Follows the last frame's rays, and marks each block of pixels in which one of them can feel a change: on its way,
// or at its end through occlusion or a shadow.

#include "shapes/patching/darkening.glsl"
#include "shapes/tracing/bounces.glsl"

uniform sampler2D t_ends;  // the distances along the rays after `u_bounces`; for the camera's own, their surface
uniform sampler2D t_depth;  // of the meshes that catch shadows
uniform vec2 u_depth_scale;  // its pixels for each of the rays'
uniform sampler2D t_caught;  // the shadows that they last caught, with their depths then
uniform int u_caught_stride;  // 0 if those depths are the same
uniform int u_block;  // the side of a block, in pixels of the rays: a power of two
uniform float u_near;
uniform bool u_marks_all;  // whatever is reflected

out vec4 o_mark;  // whether anything has changed, and whether what the camera's rays meet has

// Says whether a change lies within so many pixels of a ray, between two distances.
bool crosses_change(Ray ray, vec2 span, float pixels)
{
  int ball = 0;
  bool is_felt;
  do {
    vec3 offset = ball_centre(ball) - ray.origin;
    float t = clamp(dot(offset, ray.direction), span.x, span.y);
    float width = pixels * footprint_at(ray, abs(t) + ball_radius(ball));
    is_felt = length(offset - t * ray.direction) < ball_radius(ball) + width;
    ball = next_ball(ball, is_felt);
  } while (ball < u_ball_count);
  return is_felt;
}

// Says whether a change can darken or lighten a surface within some distance of a point. An unknown normal is zero.
bool is_darkened(vec3 point, vec3 normal, float within)
{
  bool is_felt = false;
  for (int slot = 0; slot <= u_lamps.y && !is_felt; slot++) {
    Incoming light = incoming_light(max(slot - 1, 0), point);
    bool is_lit = (light.flags & LIGHT_SHADOWS) != 0 && dot(normal, light.direction) > -0.05;
    if (slot == 0 || is_lit) {
      is_felt = feels_change(point, normal, within, light, slot == 0);
    }
  }
  return is_felt;
}

ivec2 block_pixel(int index)
{
  ivec2 pixel = ivec2(gl_FragCoord.xy) * u_block + ivec2(index & (u_block - 1), index >> findLSB(u_block));
  return min(pixel, textureSize(t_ends, 0) - 1);
}

#ifdef CAMERA_RAYS
float to_mesh(ivec2 pixel, float per_depth)
{
  float depth = pixel_texel(t_depth, ivec2((vec2(pixel) + 0.5) * u_depth_scale)).x;
  return depth < RS_FAR ? depth * per_depth : RS_FAR;
}

// Says whether a mesh has come, gone or moved at the pixel's texel of caught shadows.
bool has_other_mesh(ivec2 pixel, bool is_in_front)
{
  ivec2 texel = ivec2((vec2(pixel) + 0.5) * u_depth_scale / float(u_caught_stride));
  float now = pixel_texel(t_depth, texel * u_caught_stride).x;
  float then = pixel_texel(t_caught, texel).y;
  return now != then && (then < RS_FAR || is_in_front);  // a mesh that shapes hid has no depth there
}

vec2 widened(vec2 span, float t)
{
  return t < RS_FAR ? vec2(min(span.x, t), max(span.y, t)) : span;
}

// Says whether a change can darken any point of the block, at whatever distance. The way from such a point to a lamp
// lies in one half of a plane, which must pass the change.
bool may_be_darkened_anywhere(Ray ray)
{
  vec3 offset = ball_centre(0) - ray.origin;
  float radius = ball_radius(0) + (ball_slack(0) + 1.0) * u_reaches.y;
  float width = float(u_block) * footprint_at(ray, length(offset) + radius);
  bool is_felt = length(cross(offset, ray.direction)) < radius + u_reaches.x + width;
  for (int lamp = 0; lamp < u_lamps.y; lamp++) {
    Incoming light = incoming_light(lamp, ray.origin);
    vec3 across = cross(ray.direction, light.direction);
    float margin = radius * length(across) + width;
    bool is_in_plane = abs(dot(offset, across)) < margin && dot(offset, cross(across, ray.direction)) > -margin;
    is_felt = is_felt || (is_in_plane && (light.flags & LIGHT_SHADOWS) != 0);
  }
  return is_felt;
}

// Says whether a change can darken any point of the block between two distances.
bool may_be_darkened(Ray ray, vec2 span)
{
  float within = 0.5 * (span.y - span.x) + float(u_block) * footprint_at(ray, max(-span.x, span.y));
  return span.x <= span.y && is_darkened(ray.origin + 0.5 * (span.x + span.y) * ray.direction, vec3(0.0), within);
}

vec2 block_marks()
{
  Ray middle = camera_ray(block_pixel(u_block / 2 * (u_block + 1)));
  if (u_caught_stride == 0 && !may_be_darkened_anywhere(middle)) {
    return vec2(0.0);
  }
  vec2 of_shapes = vec2(RS_FAR, -RS_FAR);
  vec2 of_meshes = of_shapes;
  float farthest = -RS_FAR;
  bool is_felt = false;
  for (int i = 0; i < MARK_SIZE * MARK_SIZE; i++) {
    float t = texelFetch(t_ends, block_pixel(i), 0).x;
    float mesh = to_mesh(block_pixel(i), middle.per_depth);
    farthest = max(farthest, t);
    of_shapes = widened(of_shapes, t);
    of_meshes = widened(of_meshes, mesh < t ? mesh : RS_FAR);
    if (u_caught_stride > 0) {
      is_felt = is_felt || has_other_mesh(block_pixel(i), mesh < t);
    }
  }
  if (crosses_change(middle, vec2(u_near * middle.per_depth, farthest), float(u_block))) {
    return vec2(1.0);
  }
  // The whole block is tried first, and single pixels only where that cannot rule a change out.
  if (may_be_darkened(middle, of_shapes) || may_be_darkened(middle, of_meshes)) {
    for (int i = 0; i < MARK_SIZE * MARK_SIZE && !is_felt; i++) {
      Ray ray = camera_ray(block_pixel(i));
      vec4 surface = texelFetch(t_ends, block_pixel(i), 0);
      float mesh = to_mesh(block_pixel(i), ray.per_depth);
      is_felt = (has_hit(surface) && is_darkened(ray.origin + surface.x * ray.direction, normal_of(surface), 0.0)) ||
                (mesh < surface.x && is_darkened(ray.origin + mesh * ray.direction, vec3(0.0), 0.0));
    }
  }
  return vec2(float(is_felt), 0.0);
}
#else
bool goes_on(vec4 surface)
{
  return has_hit(surface) && onwards_of(surface) != RAY_ENDS;
}

bool reflects_change(ivec2 pixel)
{
  vec4 surface = texelFetch(t_bounce_0, pixel, 0);
  Ray ray = camera_ray(pixel);
  bool is_felt = u_marks_all && goes_on(surface);
  for (int bounce = 1; bounce <= u_bounces && !is_felt && goes_on(surface); bounce++) {
    ray = bounced(ray, surface, pixel);
    bool is_last = bounce == u_bounces;
    surface = is_last ? vec4(texelFetch(t_ends, pixel, 0).x, 0.0, 0.0, 0.0) : bounce_surface(bounce, pixel);
    vec3 normal = is_last ? vec3(0.0) : normal_of(surface);
    is_felt = crosses_change(ray, vec2(0.0, surface.x), 1.0) ||
              (has_hit(surface) && is_darkened(ray.origin + surface.x * ray.direction, normal, 0.0));
  }
  return is_felt;
}

vec2 block_marks()
{
  bool has_mirror = false;
  for (int i = 0; i < u_block * u_block; i++) {
    has_mirror = has_mirror || goes_on(texelFetch(t_bounce_0, block_pixel(i), 0));
  }
  bool is_felt = false;
  for (int i = 0; i < u_block * u_block && has_mirror && !is_felt; i++) {
    is_felt = reflects_change(block_pixel(i));
  }
  return vec2(float(is_felt), 0.0);
}
#endif

void main()
{
  o_mark = vec4(block_marks(), 0.0, 0.0);
}
