// What generated kernels need beside portable.h. The loops in package expr define each primitive.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef float f32;
typedef u8 b8;
typedef u16 f16;

#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#define SHARED __local
#define BITS_OF_f32(x) as_uint(x)
#define f32_OF_BITS(x) as_float((u32)(x))
#define BITS_OF_f64(x) as_ulong(x)
#define f64_OF_BITS(x) as_double((u64)(x))
INLINE f32 widened(f16 h) { return vload_half(0, (const __private half *)&h); }
#define HALF_OF(type, ptx, constraint) \
    INLINE f16 half_of_##type(type x) { f16 h; vstore_half_rte(x, 0, (__private half *)&h); return h; }

#else

#define SHARED __shared__
#define BITS_OF_f32(x) __float_as_uint(x)
#define f32_OF_BITS(x) __uint_as_float((u32)(x))
#define BITS_OF_f64(x) ((u64)__double_as_longlong(x))
#define f64_OF_BITS(x) __longlong_as_double((i64)(x))
INLINE f32 widened(f16 h) { f32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
#define HALF_OF(type, ptx, constraint) \
    INLINE f16 half_of_##type(type x) { f16 h; asm(ptx " %0, %1;" : "=h"(h) : constraint(x)); return h; }

#endif

// NVIDIA's conversion drops the sign of a NaN, which copysign can see.
INLINE f32 f32_of_half(f16 h) { return f32_OF_BITS(BITS_OF_f32(widened(h)) | (u32)(h & 0x8000) << 16); }

// Some platforms go by way of a double. Keeping only whether the lowest bits are set leaves them nothing to round twice.
INLINE u64 sticky(u64 x, bool large) { return large && (x & 0x7ff) ? (x | 0x800) & ~(u64)0x7ff : x; }
INLINE f32 f32_of_u64(u64 x) { return (f32)sticky(x, x >> 53); }
INLINE f32 f32_of_i64(i64 x) { return (f32)(i64)sticky(x, (x < 0 ? ~x : x) >> 53); }

#define TRUNCATIONS(T) \
    INLINE i32 i32_of_##T(T x) { return x > -2147483648.f && x < 2147483648.f ? (i32)x : (i32)0x80000000u; } \
    INLINE i64 i64_of_##T(T x) { return x > -9223372036854775808.f && x < 9223372036854775808.f ? (i64)x : (i64)((u64)1 << 63); } \
    INLINE u64 u64_of_##T(T x) { return x > 0 && x < 18446744073709551616.f ? (u64)x : (u64)i64_of_##T(x); }

// Some platforms take the exponential of a large lgamma, and lose three digits. This steps to an argument
// between 1 and 2, and keeps the product of the steps as a sum of two floats, scaled so that it overflows no sooner than the result underflows.
#define GAMMA(T) \
    INLINE T gamma_##T(T x) { \
        if (!(x < 200)) return x * (T)f32_OF_BITS(0x7f800000); \
        T r = x, scale = x < -20 ? 0x1p-60f : 1, high = scale, low = 0; \
        if (r < -200) r = fmod(r, (T)2) - 200; \
        while (r < 1 || r > 2) { \
            T factor = r > 2 ? r - 1 : r, product = high * factor; \
            low = isinf(product) ? 0 : low * factor + fma(high, factor, -product); \
            high = product; \
            r += r > 2 ? -1 : 1; \
        } \
        if (low != 0) high += low; \
        return x < 1 ? exp(lgamma(r)) / high * scale : exp(lgamma(r)) * high; \
    }

GAMMA(f32)
HALF_OF(f32, "cvt.rn.f16.f32", "f")
TRUNCATIONS(f32)

#ifdef DOUBLES
#ifdef __OPENCL_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef double f64;
HALF_OF(f64, "cvt.rn.f16.f64", "d")
TRUNCATIONS(f64)
GAMMA(f64)
#endif

// W is an unsigned type that C does not promote, in which arithmetic wraps. Dividing
// the least signed number by -1 would trap on a CPU, so that divisor is dealt with apart.
#define INTEGER(T, W) \
    INLINE bool is_minus_one_##T(T y) { return y < 0 && y == (T)-1; } \
    INLINE T shift_left_##T(T x, T y) { return (W)y < 8 * sizeof(T) ? (T)((W)x << y) : 0; } \
    INLINE T shift_right_##T(T x, T y) { return (W)y < 8 * sizeof(T) ? (T)(x >> y) : x < 0 ? (T)-1 : 0; } \
    INLINE T floor_divide_##T(T x, T y) { \
        if (y == 0 || is_minus_one_##T(y)) return y ? (T)(0 - (W)x) : 0; \
        return x / y - (x % y != 0 && (x < 0) != (y < 0)); \
    } \
    INLINE T remainder_##T(T x, T y) { \
        if (y == 0 || is_minus_one_##T(y)) return 0; \
        T r = x % y; \
        return r != 0 && (r < 0) != (y < 0) ? r + y : r; \
    } \
    INLINE T gcd_##T(T x, T y) { \
        while (y) { T r = x % y; x = y; y = r; } \
        return x; \
    } \
    INLINE T pow_##T(T x, T y) { \
        W result = y >= 0, base = x; \
        for (; y > 0; y >>= 1, base *= base) result *= y & 1 ? base : 1; \
        return result; \
    }

INTEGER(i8, u32) INTEGER(i16, u32) INTEGER(i32, u32) INTEGER(i64, u64)
INTEGER(u8, u32) INTEGER(u16, u32) INTEGER(u32, u32) INTEGER(u64, u64)

INLINE u64 shuffle_u64(u64 x, u64 count, u64 key) {
    if (x >= count) return x;
    int bits = max((65 - LEADING_ZEROS(count - 1)) / 2, 4);
    u64 mask = ((u64)1 << bits) - 1;
    do {
        for (u64 turn = 0; turn < 8; turn++) {
            u64 z = (x & mask) + key + turn * 0x9e3779b97f4a7c15ul;
            z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
            z = (z ^ z >> 27) * 0x94d049bb133111ebul;
            x = (x & mask) << bits | (((x >> bits) + (z ^ z >> 31)) & mask);
        }
    } while (x >= count);
    return x;
}
