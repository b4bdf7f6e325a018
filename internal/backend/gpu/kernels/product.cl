// The matrix product. The host defines T, FLOATS if that is a float, and for the tiled kernel:
//
//   ITEMS_M, ITEMS_N       the group, as rows and columns of work items
//   OWN_M, OWN_N           the rows and columns of C that each item keeps in registers
//   DEPTH                  how far along k the group goes between barriers
//   A_ALONG_K, B_ALONG_K   1 if the operand's neighbours in memory lie along k
//   A_RUN, B_RUN           the elements in one load: 1, or VECTOR where the layout allows
//
// B is described by its transpose, so both operands are lines along k.

#ifdef __OPENCL_VERSION__
#ifdef DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define TILED_ENTRY(items) __kernel __attribute__((reqd_work_group_size(items, 1, 1)))
#define TILE_MEMORY __local
#define VECTOR_ALIGNED __attribute__((aligned(16)))
#else
// Two groups on each multiprocessor hide one another's barriers.
#define TILED_ENTRY(items) extern "C" __global__ __launch_bounds__(items, 2)
#define TILE_MEMORY __shared__
#define VECTOR_ALIGNED __align__(16)
#endif

#ifdef FLOATS
#define MULTIPLY_ADD(x, y, sum) fma(x, y, sum)
#else
#define MULTIPLY_ADD(x, y, sum) ((x) * (y) + (sum))
#endif

// Offsets and strides are in elements.
typedef struct {
    i64 offset, across, along, batch[3];
} Operand;

typedef struct {
    Operand c, a, b;
    i64 m, n, k, middle, inner, count, accumulate;  // middle and inner are the lengths of the last two batch axes
} Params;

INLINE i64 start_of(Operand o, u32 matrix, u32 middle, u32 inner) {
    return o.offset + matrix / inner / middle * o.batch[0] + matrix / inner % middle * o.batch[1] + matrix % inner * o.batch[2];
}

#ifndef DEPTH

// Each item works out one element, which suits tiny matrices and any device.
ENTRY(256) void product(GLOBAL T *RESTRICT c, GLOBAL const T *RESTRICT a, GLOBAL const T *RESTRICT b, Params p) {
    u64 element = (u64)GROUP * GROUP_SIZE + ITEM, line = element / p.n, matrix = line / p.m;
    if (matrix >= p.count) return;
    i64 row = line - matrix * p.m, column = element - line * p.n;
    a += start_of(p.a, matrix, p.middle, p.inner) + row * p.a.across;
    b += start_of(p.b, matrix, p.middle, p.inner) + column * p.b.across;
    c += start_of(p.c, matrix, p.middle, p.inner) + row * p.c.across + column * p.c.along;
    T sum = 0;
    for (i64 k = 0; k < p.k; k++) sum = MULTIPLY_ADD(a[k * p.a.along], b[k * p.b.along], sum);
    *c = p.accumulate ? *c + sum : sum;
}

#else

#define VECTOR (16 / (int)sizeof(T))
#define ITEMS (ITEMS_M * ITEMS_N)
#define TILE_M (ITEMS_M * OWN_M)
#define TILE_N (ITEMS_N * OWN_N)
// A vector of padding spreads a transposing store over the banks.
#define PITCH(lines) ((lines) + VECTOR)
#define LOADS(lines, run) (((lines) * DEPTH / (run) + ITEMS - 1) / ITEMS)

typedef struct VECTOR_ALIGNED {
    T at[VECTOR];
} Vector;

// Neighbouring items load neighbours in memory. These give the place in a panel of an item's load.
INLINE int line_of(int load, int lines, int along_k, int run) {
    u32 index = ITEM + load * ITEMS;
    return along_k ? index / (DEPTH / run) : index % (lines / run) * run;
}

INLINE int step_of(int load, int lines, int along_k, int run) {
    u32 index = ITEM + load * ITEMS;
    return along_k ? index % (DEPTH / run) * run : index / (lines / run);
}

// fetch reads an item's share of a panel into registers, with zeros past the matrix's edges.
INLINE void fetch(T *held, GLOBAL const T *panel, Operand o, int lines_left, int steps_left, int lines, int along_k, int run) {
#pragma unroll
    for (int load = 0; load < LOADS(lines, run); load++) {
        int line = line_of(load, lines, along_k, run), step = step_of(load, lines, along_k, run);
        GLOBAL const T *from = panel + (line * o.across + step * o.along);
        Vector v = {{0}};
        if (line < lines_left && step < steps_left) {
            if (run > 1) v = *(GLOBAL const Vector *)from;
            else v.at[0] = *from;
        }
#pragma unroll
        for (int i = 0; i < run; i++) held[load * run + i] = v.at[i];
    }
}

// stage puts that share into local memory, where a panel has a row for each step along k.
INLINE void stage(LOCAL T *panel, const T *held, int lines, int along_k, int run) {
#pragma unroll
    for (int load = 0; load < LOADS(lines, run); load++) {
        int line = line_of(load, lines, along_k, run), step = step_of(load, lines, along_k, run);
        if (lines * DEPTH / run % ITEMS != 0 && (line >= lines || step >= DEPTH)) continue;
        LOCAL T *to = panel + step * PITCH(lines) + line;
        Vector v = {{0}};
#pragma unroll
        for (int i = 0; i < run; i++) {
            if (along_k || run == 1) to[i * PITCH(lines)] = held[load * run + i];
            else v.at[i] = held[load * run + i];
        }
        if (!along_k && run > 1) *(LOCAL Vector *)to = v;
    }
}

// An item's lines are whole vectors that interleave with its neighbours', so that their reads meet no bank twice.
INLINE int own_line(int i, int item, int items, int own) {
    return own < VECTOR ? i * items + item : (i / VECTOR * items + item) * VECTOR + i % VECTOR;
}

INLINE void read_own(T *to, LOCAL const T *row, int item, int items, int own) {
#pragma unroll
    for (int i = 0; i < own; i += own < VECTOR ? 1 : VECTOR) {
        if (own < VECTOR) {
            to[i] = row[own_line(i, item, items, own)];
            continue;
        }
        Vector v = *(LOCAL const Vector *)(row + own_line(i, item, items, own));
#pragma unroll
        for (int j = 0; j < VECTOR; j++) to[i + j] = v.at[j];
    }
}

INLINE int at_most(i64 n, int limit) { return n < limit ? (int)n : limit; }

// Each group works out one tile of C. While it multiplies one pair of panels from local memory, the next pair is on its way.
TILED_ENTRY(ITEMS) void product(GLOBAL T *RESTRICT c, GLOBAL const T *RESTRICT a, GLOBAL const T *RESTRICT b, Params p) {
    TILE_MEMORY Vector a_panels[2][DEPTH * PITCH(TILE_M) / VECTOR], b_panels[2][DEPTH * PITCH(TILE_N) / VECTOR];
    u32 tiles_m = (p.m + TILE_M - 1) / TILE_M, tiles_n = (p.n + TILE_N - 1) / TILE_N, matrix = GROUP / tiles_n / tiles_m;
    i64 row = (i64)(GROUP / tiles_n % tiles_m) * TILE_M, column = (i64)(GROUP % tiles_n) * TILE_N;
    int rows = at_most(p.m - row, TILE_M), columns = at_most(p.n - column, TILE_N);
    a += start_of(p.a, matrix, p.middle, p.inner) + row * p.a.across;
    b += start_of(p.b, matrix, p.middle, p.inner) + column * p.b.across;
#if ITEMS_N == 16
    // Each 32 items are 4 rows by 8 columns, which reads the fewest bytes of local memory.
    int item_m = ITEM / 64 * 4 + ITEM / 8 % 4, item_n = ITEM / 32 % 2 * 8 + ITEM % 8;
#else
    int item_m = ITEM / ITEMS_N, item_n = ITEM % ITEMS_N;
#endif

    T sums[OWN_M][OWN_N] = {{0}}, a_held[LOADS(TILE_M, A_RUN) * A_RUN], b_held[LOADS(TILE_N, B_RUN) * B_RUN];
    int left = p.k, turn = 0;
    fetch(a_held, a, p.a, rows, at_most(left, DEPTH), TILE_M, A_ALONG_K, A_RUN);
    fetch(b_held, b, p.b, columns, at_most(left, DEPTH), TILE_N, B_ALONG_K, B_RUN);
    do {
        LOCAL T *a_panel = (LOCAL T *)a_panels[turn], *b_panel = (LOCAL T *)b_panels[turn];
        stage(a_panel, a_held, TILE_M, A_ALONG_K, A_RUN);
        stage(b_panel, b_held, TILE_N, B_ALONG_K, B_RUN);
        BARRIER();
        a += DEPTH * p.a.along, b += DEPTH * p.b.along, left -= DEPTH, turn ^= 1;
        fetch(a_held, a, p.a, rows, at_most(left, DEPTH), TILE_M, A_ALONG_K, A_RUN);
        fetch(b_held, b, p.b, columns, at_most(left, DEPTH), TILE_N, B_ALONG_K, B_RUN);
#pragma unroll
        for (int step = 0; step < DEPTH; step++) {
            T x[OWN_M], y[OWN_N];
            read_own(x, a_panel + step * PITCH(TILE_M), item_m, ITEMS_M, OWN_M);
            read_own(y, b_panel + step * PITCH(TILE_N), item_n, ITEMS_N, OWN_N);
#pragma unroll
            for (int i = 0; i < OWN_M; i++)
#pragma unroll
                for (int j = 0; j < OWN_N; j++) sums[i][j] = MULTIPLY_ADD(x[i], y[j], sums[i][j]);
        }
    } while (left > 0);

    c += start_of(p.c, matrix, p.middle, p.inner) + row * p.c.across + column * p.c.along;
#pragma unroll
    for (int i = 0; i < OWN_M; i++)
#pragma unroll
        for (int j = 0; j < OWN_N; j++) {
            int down = own_line(i, item_m, ITEMS_M, OWN_M), across = own_line(j, item_n, ITEMS_N, OWN_N);
            GLOBAL T *to = c + down * p.c.across + across * p.c.along;
            if (down < rows && across < columns) *to = p.accumulate ? *to + sums[i][j] : sums[i][j];
        }
}

#endif
