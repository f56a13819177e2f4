// Finds the normal and the material at each hit, and lights them. Without LIT it gives flat or diagnostic colours.

#include "shapes/tracing/hit.glsl"

uniform bool u_is_followed;  // by another bounce

out vec4 o_color;  // without the part that the next bounce supplies
out vec4 o_surface;
out vec4 o_share;   // how much of the next bounce shows
out vec4 o_beyond;  // the next bounce's colour, wherever its ray meets nothing

struct Response {
  vec4 color;
  int onwards;  // how the ray goes on, as surface.glsl packs it
  vec3 share;   // of `beyond` in `color`
  vec3 beyond;  // what the ray that goes on is taken to see, before it is traced
};

#ifdef LIT
#include "shapes/shading/lit.glsl"
#else
uniform int u_shading;
uniform vec2 u_distances;  // those that show as white and as black

Response shaded(ivec2 pixel, Ray ray, vec2 hit, vec3 normal, Material material)
{
  vec3 color = material.color.rgb;
  if (u_shading == SHADING_NORMALS) {
    color = 0.5 * normal + 0.5;
  }
  else if (u_shading == SHADING_DISTANCE) {
    color = vec3(pow(unit_clamp((u_distances.y - hit.x) / (u_distances.y - u_distances.x)), 2.2));
  }
  else if (u_shading == SHADING_STEPS) {
    float heat = log2(float(int(abs(hit.y)) % STEP_RANGE)) / 6.0;  // blue for one step, through green, to red for 64
    color = clamp(1.5 - abs(4.0 * unit_clamp(heat) - vec3(3.5, 2.0, 0.5)), 0.0, 1.0);
  }
  Response response;
  response.color = vec4(color, 1.0);
  response.onwards = reflecting(0.0);
  response.share = vec3(material.color.a);
  response.beyond = color;
  return response;
}
#endif

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 hit = texelFetch(t_hits, pixel, 0);
  if (!has_hit(hit)) {
    discard;
    return;
  }
  vec3 gradient = hit_gradient(pixel_ray(pixel), hit.xy, true);
  Material material = field_material;
  // No group is open any more. But the compiler cannot know that, and so fetches the hit and its ray again
  // instead of holding a dozen registers through the interpreter.
  pixel = ivec2(gl_FragCoord.xy + float(field_depth));
  hit = texelFetch(t_hits, pixel, 0);
  Ray ray = pixel_ray(pixel);
  vec3 normal = normalize(facing_the_ray(gradient, ray, hit.xy));
  Response response = shaded(pixel, ray, hit.xy, normal, material);

  // Rounded to the 8 bits of its target here, so that exactly as much is added back as is taken away.
  float dither = u_seed < 0.0 ? 0.5 : 0.999 * fract(pixel_noise(gl_FragCoord.yx) + u_seed);
  vec3 share = u_is_followed ? floor(clamp(response.share, 0.0, 1.0) * 255.0 + dither) / 255.0 : vec3(0.0);
  int onwards = is_same(share, vec3(0.0)) ? RAY_ENDS : response.onwards;
  bool selected = material.node >= 0.0 && material_selected(int(material.node));
  o_color = vec4(response.color.rgb - share * response.beyond, response.color.a);
  o_surface = packed_surface(hit.x, normal, onwards, selected, hit.y < 0.0, material.node);
  o_share = vec4(share, 0.0);
  o_beyond = vec4(response.beyond, 0.0);
}
