// GLSL's types and functions, declared as Metal's C++ sees them. It is only ever type-checked.

typedef unsigned int uint;
template<typename T, int N> using Vector = T __attribute__((ext_vector_type(N)));

template<typename T> constexpr int components = 1;
template<typename T, int N> constexpr int components<Vector<T, N>> = N;

// One scalar, or exactly as many components as the result has. Unlike GLSL, Metal cuts no vector short.
template<typename Result, typename... Parts> Result construct(Parts...)
{
  constexpr int count = (components<Parts> + ...);
  static_assert(count == 1 || count == components<Result>, "wrong number of components");
  return Result{};
}

#define VECTORS(prefix, T) \
  typedef Vector<T, 2> prefix##vec2; \
  typedef Vector<T, 3> prefix##vec3; \
  typedef Vector<T, 4> prefix##vec4;
VECTORS(, float)
VECTORS(i, int)

struct mat3 {
  mat3();
  mat3(vec3, vec3, vec3);
  vec3 operator[](int) const;
};
struct mat4 {
  mat4();
  mat4(vec4, vec4, vec4, vec4);
  vec4 operator[](int) const;
};
mat3 transpose(mat3);
vec3 operator*(mat3, vec3);
vec3 operator*(vec3, mat3);
vec4 operator*(mat4, vec4);

#define FLOAT_FUNCTIONS(T) \
  T abs(T), sign(T), floor(T), ceil(T), round(T), fract(T), sqrt(T), inversesqrt(T), exp(T), exp2(T), log2(T); \
  T sin(T), cos(T), asin(T), acos(T), atan(T, T), pow(T, T), mod(T, T), min(T, T), max(T, T), step(T, T); \
  T clamp(T, T, T), mix(T, T, T), smoothstep(T, T, T);
// Metal has these for vectors only.
#define GEOMETRY_FUNCTIONS(T) \
  float length(T), distance(T, T), dot(T, T); \
  T normalize(T), reflect(T, T), refract(T, T, float);
#define INTEGER_FUNCTIONS(T) T abs(T), min(T, T), max(T, T), clamp(T, T, T);
FLOAT_FUNCTIONS(float) FLOAT_FUNCTIONS(vec2) FLOAT_FUNCTIONS(vec3) FLOAT_FUNCTIONS(vec4)
GEOMETRY_FUNCTIONS(vec2) GEOMETRY_FUNCTIONS(vec3) GEOMETRY_FUNCTIONS(vec4)
INTEGER_FUNCTIONS(int) INTEGER_FUNCTIONS(ivec2) INTEGER_FUNCTIONS(ivec3) INTEGER_FUNCTIONS(ivec4)
vec3 cross(vec3, vec3), dFdx(vec3), dFdy(vec3);
// Only formulas use these, and on scalars.
float tan(float), atan(float), log(float), trunc(float), radians(float), degrees(float), uintBitsToFloat(uint);
float sinh(float), cosh(float), tanh(float);
int findLSB(int), findMSB(int), bitCount(int);
uint floatBitsToUint(float);
int floatBitsToInt(float);
float intBitsToFloat(int);

template<int N> struct Mask {};
template<int N> constexpr int components<Mask<N>> = N;
template<typename T, int N> Mask<N> equal(Vector<T, N>, Vector<T, N>);
template<typename T, int N> Mask<N> notEqual(Vector<T, N>, Vector<T, N>);
template<typename T, int N> Mask<N> greaterThan(Vector<T, N>, Vector<T, N>);
template<typename T, int N> Mask<N> lessThan(Vector<T, N>, Vector<T, N>);
template<int N> bool all(Mask<N>);
template<int N> bool any(Mask<N>);

// There are no image atomics: Python cannot ask Metal for them.
struct sampler2D {};
struct image2D {};
vec4 texelFetch(sampler2D, ivec2, int), imageLoad(image2D, ivec2);
ivec2 textureSize(sampler2D, int);
void imageStore(image2D, ivec2, vec4), imageFence(image2D);

void discard_fragment();
#define discard discard_fragment()
#define main shader_main
extern vec4 gl_FragCoord, gl_Position;
extern float gl_FragDepth;
extern bool gl_FrontFacing;
extern int gl_InstanceID, gl_VertexID;
extern Vector<uint, 3> gl_GlobalInvocationID, gl_LocalInvocationID, gl_WorkGroupID;

#define vec2(...) construct<vec2>(__VA_ARGS__)
#define vec3(...) construct<vec3>(__VA_ARGS__)
#define vec4(...) construct<vec4>(__VA_ARGS__)
#define ivec2(...) construct<ivec2>(__VA_ARGS__)
#define ivec3(...) construct<ivec3>(__VA_ARGS__)
#define ivec4(...) construct<ivec4>(__VA_ARGS__)
