// What the kernels that order and count have in common. The host defines ITEMS, the size of a group, as a power of two up to 256.

// An array is passed as its memory and an offset in bytes.
#define ARRAY(name) GLOBAL u8 *RESTRICT name##_memory, i64 name##_offset
#define ELEMENTS(type, name) ((GLOBAL type *)(name##_memory + name##_offset))

// The items of a warp share work with no more than WARP_BARRIER between them.
#define WARP (ITEMS < 32 ? ITEMS : 32)
#define WARPS (ITEMS / WARP)

#ifdef __OPENCL_VERSION__
#define SHARED __local
#define WARP_BARRIER() BARRIER()
#define ATOMIC_ADD(word, n) atomic_add(word, n)
#define ATOMIC_MAX(word, n) atomic_max(word, n)
#define COUNT_ONES(x) popcount((u32)(x))
#else
#define SHARED __shared__
#define WARP_BARRIER() __syncwarp(~0u >> (32 - WARP))
#define ATOMIC_ADD(word, n) atomicAdd(word, n)
#define ATOMIC_MAX(word, n) atomicMax(word, n)
#define COUNT_ONES(x) __popc(x)
#endif

// A CPU gains nothing from unrolling, and takes long to compile the barriers that it multiplies.
#ifdef EMULATED
#define UNROLL _Pragma("nounroll")
#else
#define UNROLL _Pragma("unroll")
#endif

#define RAKE (ITEMS < 16 ? ITEMS : 16)
#define PREFIX_WORDS (ITEMS + 2 * ITEMS / RAKE + 1)

// prefix returns the sum of x over the items before this one, and sets total to that over all. Every item must call it.
INLINE u32 prefix(u32 x, u32 *total, LOCAL u32 *words) {
    LOCAL u32 *sums = words + ITEMS + ITEMS / RAKE;
    BARRIER();
    words[ITEM + ITEM / RAKE] = x;
    BARRIER();
    if (ITEM < ITEMS / RAKE) {
        u32 sum = 0;
        UNROLL
        for (int i = 0; i < RAKE; i++) {
            u32 own = words[ITEM * (RAKE + 1) + i];
            words[ITEM * (RAKE + 1) + i] = sum;
            sum += own;
        }
        sums[ITEM] = sum;
    }
    BARRIER();
    u32 before = words[ITEM + ITEM / RAKE], all = 0;
    UNROLL
    for (int i = 0; i < ITEMS / RAKE; i++) {
        before += i < ITEM / RAKE ? sums[i] : 0;
        all += sums[i];
    }
    *total = all;
    return before;
}

// Each group replaces one row of counts by their running sums.
ENTRY(ITEMS) void sum_counts(ARRAY(counts), u32 length) {
    SHARED u32 words[PREFIX_WORDS];
    GLOBAL u32 *row = ELEMENTS(u32, counts) + (u64)GROUP * length;
    u32 each = (length + ITEMS - 1) / ITEMS, first = min(ITEM * each, length), end = min(first + each, length), sum = 0, total;
    for (u32 i = first; i < end; i++) sum += row[i];
    sum = prefix(sum, &total, words);
    for (u32 i = first; i < end; i++) {
        sum += row[i];
        row[i] = sum;
    }
}
