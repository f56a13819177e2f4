// Evaluates one step of the shape program that core/shapes/compiling.py compiles.

#include "shapes/field/primitives.glsl"
#ifdef MESHES
#include "sources/grid.glsl"
#endif
#ifdef CLOUDS
#include "sources/cloud.glsl"
#endif
#ifdef FORMULAS
#include "formulas/formula.glsl"
#endif
#ifdef WITH_MATERIAL
#else
#define wants_material false
#endif

uniform sampler2D t_nodes;

vec4 node_texel(int entry, int slot)
{
  return table_texel(t_nodes, (entry >> ENTRY_SHIFT) * NODE_TEXELS + slot);
}

#define node_size_x(entry) node_radius(entry)

bool entry_is(int entry, int flag)
{
  return (entry & flag) != 0;
}

float sphere_distance(int entry, vec3 point)
{
  return distance(point, node_centre(entry)) - node_radius(entry);
}

mat3 node_axes(int entry)
{
  return mat3(node_axis_x(entry), node_axis_y(entry), node_axis_z(entry));
}

// Taps 0 to 2 step along an axis, and tap 3 is the centre.
vec3 stencil_offset(int tap, float width)
{
  return vec3(tap == 0 ? width : 0.0, tap == 1 ? width : 0.0, tap == 2 ? width : 0.0);
}

float primitive_distance(int shape, vec3 p, vec3 size, vec2 parameters, float rounding)
{
  float result = RS_FAR;
#ifdef LONE_FORMULA
#else
  BASIC_SHAPE_CASES(result, shape, p, size, parameters, rounding)
#endif
  // The rest return at once, which frees registers for their loops. A software GPU is quicker without that.
#ifdef ALL_SHAPES
  OTHER_SHAPE_CASES(shape, p, size, parameters, rounding)
#endif
#ifdef RARE_SHAPES
  RARE_SHAPE_CASES(shape, p, size, parameters, rounding)
#endif
#ifdef BALLOONS
  if (shape == BALLOON_SHAPE) {
    return shape_inflated_extrusion(p, size, parameters, rounding);
  }
#endif
#ifdef FORMULAS
  if (shape == FORMULA_SHAPE) {
    return deepened_for_shadows(int(parameters.x), formula_distance(int(parameters.x), p / size.x) * size.x);
  }
#endif
  return result;
}

vec3 source_point(int entry, vec3 point)
{
  return (point - node_centre(entry)) * node_axes(entry) / node_size_x(entry);
}

// Returns a source's gradient and distance, taken from its own space to the program's.
vec4 placed_slope(int entry, vec4 slope)
{
  // The same entry. The compiler cannot tell, so it fetches the axes again, and holds no registers for them meanwhile.
  int again = entry + int(slope.w == RS_FAR);
  return vec4(node_axes(again) * slope.xyz, slope.w * node_size_x(again));
}

// Says whether a shape is found in a grid or a tree, and not by a formula.
bool is_searched(int entry)
{
  bool result = false;
#ifdef MESHES
  result = node_shape(entry) == MESH_SHAPE;
#endif
#ifdef CLOUDS
  result = result || node_shape(entry) == CLOUD_SHAPE;
#endif
  return result;
}

// The grid goes first. Its search takes more registers than a cloud's, and has none to spare for a cloud's results.
vec4 searched_slope(int entry, vec3 point, float width)
{
  vec4 slope = vec4(0.0);
#ifdef MESHES
  if (node_shape(entry) == MESH_SHAPE) {
    slope = mesh_slope(int(node_parameters(entry).x), source_point(entry, point), width > 0.0);
  }
  entry += int(slope.w == RS_FAR);  // the same entry, fetched again as in `placed_slope`
#endif
#ifdef CLOUDS
  // A liquid's grid takes its colour from a cloud. One search serves both, since each is compiled anew.
  bool is_cloud = node_shape(entry) == CLOUD_SHAPE;
  vec4 cloud = vec4(0.0, 0.0, 0.0, is_cloud ? node_parameters(entry).x : 0.0);
#ifdef MESHES
  cloud = !is_cloud && wants_material ? coloring_cloud(int(node_parameters(entry).x)) : cloud;
#endif
  if (cloud.w > 0.0) {
    vec3 p = source_point(entry, point) + cloud.xyz;
    float enough = is_cloud ? max(cloud_cutoff, 0.0) / (node_size_x(entry) * node_distance_scale(entry)) : RS_FAR;
    vec4 found = cloud_slope(int(cloud.w), p, node_parameters(entry).y, enough, width > 0.0 || wants_material);
    slope = is_cloud ? found : slope;
  }
#endif
  return placed_slope(entry, slope);
}

// Returns the gradient over a stencil of this width, and the distance. With no width there is no gradient.
vec4 shape_slope(int entry, vec3 point, float width)
{
  if (is_searched(entry)) {
    return searched_slope(entry, point, width);
  }
  vec3 local = (point - node_centre(entry)) * node_axes(entry);
  vec3 size = vec3(node_size_x(entry), node_size_y(entry), node_size_z(entry));
  vec2 parameters = node_parameters(entry);
  float rounding = node_rounding(entry);
  int shape = node_shape(entry);
  // Taken in the shape's own space, the stencil can be small however far from the origin it lies.
  float stencil = max(width, 2e-4 * length(local));
  vec4 values = vec4(0.0);
  int tap = width > 0.0 ? 0 : 3;
  do {
    values = vec4(values.yzw, primitive_distance(shape, local + stencil_offset(tap, stencil), size, parameters, rounding));
  } while (++tap < 4);
  // `tap - 4` is zero. It makes the compiler fetch the axes again, and not hold nine registers through the loop.
  return vec4(width > 0.0 ? node_axes(entry + tap - 4) * (values.xyz - values.w) / stencil : vec3(0.0), values.w);
}

// Says whether a group may move its members or displace their surface. It fetches nothing.
bool may_deform(int group)
{
#ifdef DEFORMATIONS
  return entry_is(group, ENTRY_WRAPS) || !entry_is(group, ENTRY_CONVEX);
#else
  return false;
#endif
}

// Says whether `apply_shell` would change nothing. It fetches nothing either.
bool keeps_its_distance(int entry)
{
  return entry_is(entry, ENTRY_PLAIN) && !(entry_is(entry, ENTRY_OPEN | ENTRY_CLOSE | ENTRY_WRAPS) && may_deform(entry));
}

// Applies the node's distance scale, shell and erosion to a gradient and its distance.
vec4 apply_shell(int entry, vec4 slope)
{
  if (keeps_its_distance(entry)) {
    return slope;
  }
  vec4 scaled = slope * node_distance_scale(entry);
  float shell = node_shell(entry);
  bool is_hollow = shell > 0.0 && scaled.w < -0.5 * shell;
  return (is_hollow ? -scaled - vec4(0.0, 0.0, 0.0, shell) : scaled) + vec4(0.0, 0.0, 0.0, node_erosion(entry));
}
