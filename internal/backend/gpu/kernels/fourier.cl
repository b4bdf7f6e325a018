// The FFT, as Stockham's passes over dense rows. The host defines T, and RADIX for a pass.

#ifdef __OPENCL_VERSION__
#ifdef DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define PAIR_ALIGNED __attribute__((aligned(2 * sizeof(T))))
#else
#define PAIR_ALIGNED __align__(2 * sizeof(T))
#endif

typedef struct PAIR_ALIGNED {
    T re, im;
} Pair;

typedef struct {
    i64 dst, src, items;  // where the rows start, in pairs
    i64 points, run, sign;
} Params;

INLINE Pair pair(T re, T im) {
    Pair z = {re, im};
    return z;
}

INLINE Pair plus(Pair z, Pair w) { return pair(z.re + w.re, z.im + w.im); }
INLINE Pair minus(Pair z, Pair w) { return pair(z.re - w.re, z.im - w.im); }
INLINE Pair times(Pair z, Pair w) { return pair(fma(z.re, w.re, -z.im * w.im), fma(z.re, w.im, z.im * w.re)); }

// root is exp(2 pi i sign k / n), for k below n.
INLINE Pair root(int k, int n, T sign) {
    T turn = (T)(2 * k > n ? 2 * (k - n) : 2 * k) / (T)n;
    return pair(cospi(turn), sign * sinpi(turn));
}

#ifndef RADIX

// untangle is the step between the transform of a real signal and that of its pairs, in either direction.
ENTRY(256) void untangle(GLOBAL Pair *dst, GLOBAL const Pair *src, Params p) {
    u64 item = (u64)GROUP * GROUP_SIZE + ITEM;
    if (item >= p.items) return;
    int n = p.points, inverse = p.sign > 0, k = item % (n + !inverse);
    src += p.src + item / (n + !inverse) * (n + inverse);
    Pair z = src[inverse ? k : k % n], w = src[inverse ? n - k : (n - k) % n];
    w.im = -w.im;
    if (inverse && k == 0) z.im = w.im = 0;
    T sign = p.sign, scale = inverse ? 1.0f : 0.5f;
    Pair sum = plus(z, w), turned = times(minus(z, w), root(k, 2 * n, sign));
    dst[p.dst + item] = pair(scale * (sum.re - sign * turned.im), scale * (sum.im + sign * turned.re));
}

#elif RADIX % 2 == 0

// turned multiplies by exp(2 pi i sign k / 16), for a k below 8 that is known when this is compiled.
INLINE Pair turned(Pair z, int k, T sign) {
#ifdef DOUBLES
    const T cosines[4] = {1, 0.92387953251128674, 0.70710678118654752, 0.38268343236508977};
#else
    const T cosines[4] = {1, 0.92387953251128674f, 0.70710678118654752f, 0.38268343236508977f};
#endif
    if (k >= 4) z = pair(-sign * z.im, sign * z.re);
    return k % 4 ? times(z, pair(cosines[k % 4], sign * cosines[(4 - k % 4) % 4])) : z;
}

// dft is Stockham's algorithm again, in registers.
INLINE void dft(Pair *x, T sign) {
#pragma unroll
    for (int level = 0; level < 4; level++) {
        int run = 1 << level;
        if (run >= RADIX) break;
        Pair y[RADIX];
#pragma unroll
        for (int i = 0; i < RADIX / 2; i++) {
            int first = i / run * run;
            y[first + i] = plus(x[i], x[i + RADIX / 2]);
            y[first + i + run] = turned(minus(x[i], x[i + RADIX / 2]), first * 16 / RADIX, sign);
        }
#pragma unroll
        for (int i = 0; i < RADIX; i++) x[i] = y[i];
    }
}

#else

// dft pairs the inputs j and RADIX-j, and likewise the outputs, which leaves only real factors.
INLINE void dft(Pair *x, T sign) {
    Pair first = x[0], sums[RADIX / 2 + 1], gaps[RADIX / 2 + 1], roots[RADIX];
    roots[0] = pair(1, 0);
    for (int j = 1; j <= RADIX / 2; j++) {
        sums[j] = plus(x[j], x[RADIX - j]), gaps[j] = minus(x[j], x[RADIX - j]);
        x[0] = plus(x[0], sums[j]);
        roots[j] = root(j, RADIX, sign);
        roots[RADIX - j] = pair(roots[j].re, -roots[j].im);
    }
    for (int k = 1; k <= RADIX / 2; k++) {
        Pair even = first, odd = pair(0, 0);
        for (int j = 1; j <= RADIX / 2; j++) {
            Pair w = roots[j * k % RADIX];
            even = pair(fma(sums[j].re, w.re, even.re), fma(sums[j].im, w.re, even.im));
            odd = pair(fma(-gaps[j].im, w.im, odd.re), fma(gaps[j].re, w.im, odd.im));
        }
        x[k] = plus(even, odd), x[RADIX - k] = minus(even, odd);
    }
}

#endif

#ifdef RADIX

// Each item does one butterfly. The passes before this one have left the row as run interleaved signals.
ENTRY(256) void pass(GLOBAL Pair *dst, GLOBAL const Pair *src, Params p) {
    u64 item = (u64)GROUP * GROUP_SIZE + ITEM;
    if (item >= p.items) return;
    u32 n = p.points, apart = n / RADIX, run = p.run;
    u64 row = item / apart;
    u32 butterfly = item - row * apart, first = butterfly / run * run;
    src += p.src + row * n + butterfly;
    dst += p.dst + row * n + first * (RADIX - 1) + butterfly;
    Pair x[RADIX];
#pragma unroll
    for (int j = 0; j < RADIX; j++) x[j] = src[j * apart];
    dft(x, p.sign);
#pragma unroll
    for (int k = 0; k < RADIX; k++) dst[k * run] = k && first ? times(x[k], root(first * k, n, p.sign)) : x[k];
}

#endif
