// Searching, claiming and counting. The host defines WORD, the unsigned type of a key or a bin, and LOCAL_BINS, how many counters local memory holds.

ENTRY(ITEMS) void search(ARRAY(dst), ARRAY(table), ARRAY(keys), i64 count, i64 length, u32 or_equal) {
    i64 i = (i64)GROUP * ITEMS + ITEM, place = 0;
    if (i >= count) return;
    WORD key = ELEMENTS(WORD, keys)[i];
    for (i64 left = length; left > 0; left /= 2) {
        WORD entry = ELEMENTS(WORD, table)[place + (left - 1) / 2];
        if (entry < key || (or_equal && entry == key)) place += (left + 1) / 2;
    }
    ELEMENTS(i64, dst)[i] = place;
}

ENTRY(ITEMS) void claim(ARRAY(dst), ARRAY(places), i64 count, i64 first, i64 width, u32 number) {
    i64 i = (i64)GROUP * ITEMS + ITEM;
    if (i >= count) return;
    u64 place = ELEMENTS(u64, places)[i] - (u64)first;
    if (place < (u64)width) ATOMIC_MAX(ELEMENTS(u32, dst) + place, number + (u32)i);
}

// add_count adds to an int64 by its halves, as OpenCL need not have atomics of that width.
INLINE void add_count(GLOBAL u32 *halves, u32 n) {
#ifdef __OPENCL_VERSION__
    if (atomic_add(halves, n) + n < n) atomic_add(halves + 1, 1);
#else
    atomicAdd((u64 *)halves, (u64)n);
#endif
}

#define EACH 8

// A group counts one span of a row. If the bins are few it counts in local memory, in 2^spread copies so that items seldom meet.
ENTRY(ITEMS) void count_bins(ARRAY(dst), ARRAY(bins), i64 first, i64 width, u32 length, u32 span, u32 spans, u32 spread) {
    SHARED u32 tally[LOCAL_BINS];
    u32 row = GROUP / spans, start = GROUP % spans * span, end = min(start + span, length), copies = 1 << spread;
    u32 counters = width <= LOCAL_BINS ? (u32)width << spread : 0;
    GLOBAL const WORD *from = ELEMENTS(WORD, bins) + (u64)row * length;
    GLOBAL u32 *counts = ELEMENTS(u32, dst) + 2 * width * row;
    for (u32 i = ITEM; i < counters; i += ITEMS) tally[i] = 0;
    BARRIER();
    for (u32 at = start + ITEM; at < end; at += EACH * ITEMS) {
        WORD x[EACH];
        UNROLL
        for (int k = 0; k < EACH; k++) x[k] = from[min(at + k * ITEMS, end - 1)];
        UNROLL
        for (int k = 0; k < EACH; k++) {
            u64 bin = (u64)x[k] - (u64)first;
            if (at + k * ITEMS >= end || bin >= (u64)width) continue;
            if (counters > 0) {
                ATOMIC_ADD(&tally[((u32)bin << spread) + (ITEM & (copies - 1))], 1);
            } else {
                add_count(counts + 2 * bin, 1);
            }
        }
    }
    BARRIER();
    for (u32 bin = ITEM; bin < counters >> spread; bin += ITEMS) {
        u32 sum = 0;
        for (u32 i = 0; i < copies; i++) sum += tally[(bin << spread) + ((i + bin) & (copies - 1))];
        if (sum > 0) add_count(counts + 2 * bin, sum);
    }
}
