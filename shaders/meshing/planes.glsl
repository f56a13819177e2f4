// The point nearest to several planes: the quadratic error function of dual contouring.

#define PLANE_DAMPING 0.002  // how firmly the point stays at its start, where the planes leave it free

// Sums over the planes, of the products of their normals' components, and of each normal times its plane's offset.
struct Planes {
  vec3 squares;
  vec3 products;  // xy, yz, zx
  vec3 offsets;
  float squared_offsets;
  float count;
};

Planes no_planes()
{
  Planes planes;
  planes.squares = vec3(0.0);
  planes.products = vec3(0.0);
  planes.offsets = vec3(0.0);
  planes.squared_offsets = 0.0;
  planes.count = 0.0;
  return planes;
}

Planes with_plane(Planes planes, vec3 point, vec3 normal)
{
  planes.squares += normal * normal;
  planes.products += normal * normal.yzx;
  planes.offsets += normal * dot(normal, point);
  planes.squared_offsets += dot(normal, point) * dot(normal, point);
  planes.count += 1.0;
  return planes;
}

// Returns the mean of the squared distances from a point to the planes.
float plane_misfit(Planes planes, vec3 point)
{
  vec3 terms = planes.squares * point + 2.0 * (planes.products * point.yzx - planes.offsets);
  return max(dot(point, terms) + planes.squared_offsets, 0.0) / planes.count;
}

// Solves the damped system by an LDL factorisation, which single precision survives.
vec3 nearest_to_planes(Planes planes, vec3 start, float damping)
{
  vec3 p = planes.products;
  vec3 b = planes.offsets - planes.squares * start - p * start.yzx - p.zxy * start.zxy;
  vec3 d = planes.squares + damping * planes.count;
  vec2 first = p.xz / d.x;
  d.y -= first.x * p.x;
  float second = (p.y - first.x * p.z) / d.y;
  d.z -= first.y * p.z + second * second * d.y;
  b.y -= first.x * b.x;
  b.z -= first.y * b.x + second * b.y;
  vec3 shift = b / d;
  shift.y -= second * shift.z;
  shift.x -= dot(first, shift.yz);
  return start + shift;
}
