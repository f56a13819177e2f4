// Computes what Blender's math, colour and vector nodes do, where GLSL has no function for it.

#include "common/helpers.glsl"
#include "materials/noise.glsl"

uniform sampler2D t_constants;  // the values of a material's sockets, and its ramps

vec4 material_constant(int row)
{
  return table_texel(t_constants, row);
}

vec4 node_lookup(int first, int count, float place, bool is_smooth)
{
  float row = unit_clamp(place) * float(count - 1);
  vec4 below = material_constant(first + int(row));
  vec4 above = material_constant(first + min(int(row) + 1, count - 1));
  return mix(below, above, vec4(is_smooth ? fract(row) : 0.0));
}

// Transforms a vector by the matrix whose three rows start at this constant.
vec3 node_transform(int first, vec3 point)
{
  vec4 full = vec4(point, 1.0);
  return vec3(dot(material_constant(first), full), dot(material_constant(first + 1), full),
              dot(material_constant(first + 2), full));
}

float node_divide(float above, float below)
{
  return below != 0.0 ? above / below : 0.0;
}

vec3 node_divide(vec3 above, vec3 below)
{
  return vec3(node_divide(above.x, below.x), node_divide(above.y, below.y), node_divide(above.z, below.z));
}

float node_truncate(float value)
{
  return sign(value) * floor(abs(value));
}

vec3 node_truncate(vec3 value)
{
  return sign(value) * floor(abs(value));
}

float node_clamp(float value)
{
  return unit_clamp(value);
}

vec3 node_clamp(vec3 value)
{
  return clamp(value, vec3(0.0), vec3(1.0));
}

vec3 node_normalize(vec3 value)
{
  return value * node_divide(1.0, length(value));
}

// A negative base has only whole powers.
float node_power(float base, float exponent)
{
  if (exponent == 0.0 || base == 0.0) {
    return float(exponent == 0.0);
  }
  float parity = fract(exponent) != 0.0 ? 0.0 : 1.0 - 4.0 * fract(0.5 * exponent);
  return pow(abs(base), exponent) * (base < 0.0 ? parity : 1.0);
}

float node_smooth_min(float first, float second, float width)
{
  float overlap = node_divide(max(width - abs(first - second), 0.0), width);
  return min(first, second) - overlap * overlap * overlap * width / 6.0;
}

vec3 euler_turned(vec3 point, vec3 angles)
{
  point.yz = turned(point.yz, angles.x);
  point.zx = turned(point.zx, angles.y);
  point.xy = turned(point.xy, angles.z);
  return point;
}

mat3 node_rotation(vec3 angles)
{
  return mat3(euler_turned(vec3(1.0, 0.0, 0.0), angles), euler_turned(vec3(0.0, 1.0, 0.0), angles),
              euler_turned(vec3(0.0, 0.0, 1.0), angles));
}

vec3 node_hsv(vec3 color)
{
  float value = max(color.x, max(color.y, color.z));
  float chroma = value - min(color.x, min(color.y, color.z));
  vec3 sextants = vec3(0.0, 2.0, 4.0) + node_divide(color.yzx - color.zxy, vec3(chroma));
  float sextant = color.x == value ? sextants.x : color.y == value ? sextants.y : sextants.z;
  return vec3(fract(sextant / 6.0), node_divide(chroma, value), value);
}

vec3 node_rgb(vec3 hsv)
{
  vec3 pure = node_clamp(abs(fract(hsv.x + vec3(3.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
  return hsv.z * mix(vec3(1.0), pure, vec3(hsv.y));
}

vec3 node_shift_hsv(vec3 color, float hue, float saturation, float value)
{
  vec3 hsv = node_hsv(color);
  return node_rgb(vec3(hsv.x + hue + 0.5, unit_clamp(hsv.y * saturation), hsv.z * value));
}
