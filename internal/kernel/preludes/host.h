// Stands in for the host's headers, which NVRTC cannot read: what device code takes from
// stdint.h, limits.h, float.h, math.h and their C++ twins, and from cuda.h, cufft.h and gl.h.

#ifndef GPUARR_LONG
#define GPUARR_LONG long
#endif
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef GPUARR_LONG int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned GPUARR_LONG uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
#ifndef GPUARR_LIBCU
typedef int64_t intmax_t, int_least64_t, int_fast64_t, int_fast32_t, int_fast16_t;
typedef uint64_t uintmax_t, uint_least64_t, uint_fast64_t, uint_fast32_t, uint_fast16_t;
typedef int8_t int_least8_t, int_fast8_t;
typedef uint8_t uint_least8_t, uint_fast8_t;
typedef int32_t int_least32_t;
typedef uint32_t uint_least32_t;
#endif
typedef long ssize_t;
typedef long off_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned char u_char, u_int8_t, __uint8_t;
typedef unsigned short u_short, u_int16_t, __uint16_t;
typedef unsigned int u_int, u_int32_t, __uint32_t;
typedef unsigned long u_long, u_int64_t, __uint64_t;

typedef float GLfloat;
typedef int GLint, GLsizei;
typedef unsigned int GLuint;
typedef unsigned char GLubyte;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef struct alignas(64) CUtensorMap_st { cuuint64_t opaque[16]; } CUtensorMap;

#ifndef CUDA_VERSION
#define CUDA_VERSION (1000 * __CUDACC_VER_MAJOR__ + 10 * __CUDACC_VER_MINOR__)
#endif

namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t; using ::ptrdiff_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t; using ::size_t;
using ::abs; using ::fabs; using ::fmin; using ::fmax; using ::fmod; using ::fma; using ::fdim; using ::remainder; using ::modf;
using ::sqrt; using ::cbrt; using ::hypot; using ::pow; using ::exp; using ::exp2; using ::expm1; using ::frexp; using ::ldexp;
using ::log; using ::log2; using ::log10; using ::log1p; using ::erf; using ::erfc; using ::lgamma; using ::tgamma;
using ::floor; using ::ceil; using ::round; using ::trunc; using ::rint; using ::nearbyint; using ::lround; using ::llround; using ::lrint;
using ::sin; using ::cos; using ::tan; using ::asin; using ::acos; using ::atan; using ::atan2;
using ::sinh; using ::cosh; using ::tanh; using ::asinh; using ::acosh; using ::atanh; using ::copysign; using ::nextafter;
using ::sqrtf; using ::expf; using ::logf; using ::powf; using ::fabsf; using ::fminf; using ::fmaxf; using ::floorf; using ::ceilf;
using ::isnan; using ::isinf; using ::isfinite; using ::signbit; using ::printf; using ::memcpy; using ::memset;
typedef decltype(nullptr) nullptr_t;
template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class A, class B> constexpr auto min(const A &a, const B &b) -> decltype(a + b) { return b < a ? b : a; }
template <class A, class B> constexpr auto max(const A &a, const B &b) -> decltype(a + b) { return a < b ? b : a; }
template <class T> constexpr const T &clamp(const T &v, const T &low, const T &high) { return v < low ? low : high < v ? high : v; }
template <class T> void swap(T &a, T &b) { T t = a; a = b; b = t; }
}

namespace thrust {
template <class T> constexpr T min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr T max(const T &a, const T &b) { return a < b ? b : a; }
template <class T> void swap(T &a, T &b) { T t = a; a = b; b = t; }
}

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX 0xffffffffu
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 0x7fffffffffffffffl
#define ULONG_MAX 0xfffffffffffffffful
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffll
#define ULLONG_MAX 0xffffffffffffffffull
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX INT64_C(0x7fffffffffffffff)
#define UINT64_MAX UINT64_C(0xffffffffffffffff)
#define INT32_C(n) n
#define UINT32_C(n) n##u
#define INT64_C(n) n##l
#define UINT64_C(n) n##ul
#define RAND_MAX INT_MAX
#define SIZE_MAX ULONG_MAX

#define FLT_MIN 1.17549435e-38f
#define FLT_MAX 3.40282347e+38f
#define FLT_EPSILON 1.1920929e-07f
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#define DBL_EPSILON 2.220446049250313e-16
#define MAXFLOAT FLT_MAX
#define FLT_MANT_DIG 24
#define DBL_MANT_DIG 53
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef INFINITY
#define INFINITY (1e38f * 1e38f)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif
