// Defines constants and helpers that every pass may use.

#define RS_PI 3.14159265359
#define RS_TAU 6.28318530718
#define RS_FAR 1e30
#define GOLDEN_ANGLE 2.39996323

// Returns the texel of an index. Long tables are wrapped into rows of TABLE_WIDTH texels.
ivec2 table_address(int index)
{
  return ivec2(index & (TABLE_WIDTH - 1), index >> TABLE_SHIFT);
}

#define table_texel(table, index) texelFetch(table, table_address(index), 0)
#define pixel_texel(image, pixel) texelFetch(image, clamp(pixel, ivec2(0), textureSize(image, 0) - 1), 0)

// Metal compares vectors component by component, so == on them gives no bool.
#define is_same(first, second) all(equal(first, second))

float unit_clamp(float value)
{
  return clamp(value, 0.0, 1.0);
}

// Returns a smoothstep that is also defined where the edges meet.
float soft_step(float low, float high, float value)
{
  float share = unit_clamp((value - low) / max(high - low, 1e-20));
  return share * share * (3.0 - 2.0 * share);
}

vec2 turned(vec2 point, float angle)
{
  float cosine = cos(angle);
  float sine = sin(angle);
  return vec2(cosine * point.x - sine * point.y, sine * point.x + cosine * point.y);
}

// Returns one of `count` points that a spiral spreads evenly over the unit disc.
vec2 disc_point(int index, int count, float turn)
{
  return turned(vec2(sqrt((float(index) + 0.5) / float(count)), 0.0), turn + GOLDEN_ANGLE * float(index));
}

// Returns the point's angle. It is also defined on the axis.
float bearing(vec2 point)
{
  return atan(point.y, point.x == 0.0 ? 1e-30 : point.x);
}

float segment_distance(vec3 point, vec3 from, vec3 to)
{
  vec3 span = to - from;
  return length(point - from - span * unit_clamp(dot(point - from, span) / max(dot(span, span), 1e-30)));
}

float flat_segment_distance(vec2 point, vec2 from, vec2 to)
{
  return segment_distance(vec3(point, 0.0), vec3(from, 0.0), vec3(to, 0.0));
}

vec3 any_perpendicular(vec3 direction)
{
  return normalize(cross(direction, abs(direction.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(1.0, 0.0, 0.0)));
}

// Returns evenly spread values from 0 to 1 over neighbouring pixels (Jimenez's interleaved gradient noise).
float pixel_noise(vec2 pixel)
{
  return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}
