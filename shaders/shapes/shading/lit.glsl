// Computes a surface's response to the lamps and the sky.

#include "shapes/shading/shadow_texels.glsl"
#include "world/environment.glsl"
#include "world/lights.glsl"

float unblocked(Shadows shadows, int slot)
{
  vec4 shares = blocked_shares(shadows, slot);
  vec4 weights = known_weights(shadows, shares);
  return 1.0 - dot(weights, shares) / max(dot(weights, vec4(1.0)), 1e-30);
}

Response shaded(ivec2 pixel, Ray ray, vec2 hit, vec3 normal, Material material)
{
  vec3 point = ray.origin + hit.x * ray.direction;
  Shadows shadows = shadows_at(grid_place(pixel), hit.x, float(u_grid_stride) * footprint_at(ray, hit.x));
  vec3 albedo = material.color.rgb;
  float reflectivity = material.color.a;
  // In a rough mirror, a small highlight would show as speckles. Cycles' Filter Glossy widens it likewise.
  float roughness = max(material.finish.x, min(1.7 * ray.roughness, 0.7));
  float metallic = material.finish.y;
  float transmission = material.glass.x;
  // The larger share's, since blending it through open groups would take registers that the pass has not got.
  float ior = material.node < 0.0 ? 1.5 : material_ior(int(material.node));
  bool leaves_glass = hit.y < 0.0 && transmission > 0.0;

  vec3 head_on = mix(vec3(pow((ior - 1.0) / (ior + 1.0), 2.0)), albedo, metallic);
  float ambient = unblocked(shadows, 0);
  vec3 direct = vec3(0.0);
  vec3 specular = vec3(0.0);
  for (int lamp = u_lamps.x; lamp < u_lamps.y; lamp++) {
    Incoming light = incoming_light(lamp, point);
    vec3 irradiance = lambert(normal, light);
    // Fill lamps stand for light from all round, so they are occluded like the sky.
    float visible = (light.flags & LIGHT_FILL) != 0 ? ambient : unblocked(shadows, lamp - u_lamps.x + 1);
    if (visible > 0.0 && !is_same(irradiance, vec3(0.0)) && !leaves_glass) {
      direct += visible * irradiance;
      specular += visible * light.irradiance * highlight(normal, -ray.direction, light, head_on, roughness);
    }
  }

  vec3 mirrored = reflect(ray.direction, normal);
  vec3 refracted = refract(ray.direction, normal, leaves_glass ? ior : 1.0 / ior);
  bool is_trapped = is_same(refracted, vec3(0.0));  // by total internal reflection
  float facing = is_trapped ? 1.0 : -dot(normal, leaves_glass ? refracted : ray.direction);
  vec3 gloss = mix(head_on, fresnel(head_on, facing), pow(1.0 - roughness, 2.0));
  vec3 entering = (1.0 - metallic) * (1.0 - gloss) * (1.0 - reflectivity);
  // What glass scatters, it has scattered where the ray went in.
  vec3 diffuse = leaves_glass ? vec3(0.0) : entering * (1.0 - transmission) * albedo;
  vec3 through = entering * (leaves_glass ? 1.0 : transmission) * sqrt(albedo);

  Response response;
  response.color = vec4(diffuse * direct + specular, 0.0);
  response.onwards = reflecting(roughness);
  response.share = mix(gloss * metallic, vec3(1.0), reflectivity);
  response.beyond = vec3(0.0);
  // Later batches of lamps are added to the first, which holds the sky and the emission.
  if (u_lamps.x == 0) {
    response.beyond = sky_reflection(mirrored, roughness) * mix(1.0, ambient, roughness);
    vec3 color = diffuse * sky_diffuse(normal) * ambient + mix(gloss, vec3(1.0), reflectivity) * response.beyond;
    if (transmission > 0.0) {
      vec3 behind = sky_reflection(is_trapped ? mirrored : refracted, roughness);
      color += through * behind;
      // Only one ray goes on: the one that carries more light.
      if (dot(through, vec3(1.0)) > dot(response.share, vec3(1.0))) {
        response.onwards = refracting(ior);
        response.share = through;
        response.beyond = behind;
      }
    }
    response.color += vec4(color + (leaves_glass ? vec3(0.0) : albedo * material.finish.z), 1.0);
  }
  response.share *= 1.0 - soft_step(0.3, 0.7, roughness);
  return response;
}
