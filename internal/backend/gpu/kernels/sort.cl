// Stable sorts of rows. The host defines WORD, an unsigned type as wide as an element; EACH, the elements
// that an item holds; INDICES, if those are wanted; and SIGNED, BOOLEAN or INFINITY_BITS for the element's type.

#define SIGN ((WORD)((WORD)1 << (8 * sizeof(WORD) - 1)))
#define TILE (EACH * ITEMS)

// GREATEST is an element with the greatest key.
#if defined(SIGNED)
#define GREATEST ((WORD)~SIGN)
#else
#define GREATEST ((WORD)~(WORD)0)
#endif

// key_of is in NumPy's order. Both zeros have one key, and every NaN the greatest. Elements themselves are moved unchanged.
INLINE WORD key_of(WORD x) {
#if defined(INFINITY_BITS)
    WORD magnitude = x & ~SIGN;
    return magnitude > INFINITY_BITS ? (WORD)~(WORD)0 : (WORD)(x & SIGN ? SIGN - magnitude : SIGN + magnitude);
#elif defined(SIGNED)
    return x ^ SIGN;
#elif defined(BOOLEAN)
    return x != 0;
#else
    return x;
#endif
}

#ifdef SHORT_ROWS

// A group sorts as many short rows as fill its tile, each padded to 2^bits elements, with a bitonic network. Indices break ties.

ENTRY(ITEMS) void sort_short(ARRAY(dst), ARRAY(src), i64 rows, u32 length, u32 bits) {
    SHARED WORD keys[TILE];
    SHARED u16 indices[TILE];
    u32 last = (1 << bits) - 1;
    i64 first = (i64)GROUP * (TILE >> bits);
    for (u32 i = ITEM; i < TILE; i += ITEMS) {
        i64 row = first + (i >> bits);
        keys[i] = row < rows && (i & last) < length ? key_of(ELEMENTS(WORD, src)[row * length + (i & last)]) : (WORD)~(WORD)0;
        indices[i] = i & last;
    }
    for (u32 size = 2; size <= last + 1; size *= 2) {
        for (u32 gap = size / 2; gap > 0; gap /= 2) {
            BARRIER();
            UNROLL
            for (u32 k = 0; k < EACH / 2; k++) {
                // The first step of a merge pairs its two halves back to front, so that every comparison goes one way.
                u32 pair = k * ITEMS + ITEM, i = 2 * pair - (pair & (gap - 1)), j = i ^ (2 * gap == size ? size - 1 : gap);
                WORD a = keys[i], b = keys[j];
                u16 m = indices[i], n = indices[j];
                if (a > b || (a == b && m > n)) {
                    keys[i] = b, keys[j] = a;
                    indices[i] = n, indices[j] = m;
                }
            }
        }
    }
    BARRIER();
    for (u32 i = ITEM; i < TILE; i += ITEMS) {
        i64 row = first + (i >> bits);
        if (row < rows && (i & last) < length) {
#ifdef INDICES
            ELEMENTS(i64, dst)[row * length + (i & last)] = indices[i];
#else
            ELEMENTS(WORD, dst)[row * length + (i & last)] = ELEMENTS(WORD, src)[row * length + indices[i]];
#endif
        }
    }
}

#else

// A long row is sorted by one byte of its keys after another, the least first. It is cut into spans, one for each group.
// count_digits and sum_counts tell each group where its elements go, so no group ever waits for another.
// The counts of up to FEW_SPANS spans are not worth a launch of sum_counts, and each group adds them up for itself.
#define DIGITS 256
#define DIGITS_EACH (DIGITS / ITEMS)

INLINE u32 digit_of(WORD x, u32 shift) { return (u32)(key_of(x) >> shift) % DIGITS; }

// The counts lie in the order of row, digit and span.
ENTRY(ITEMS) void count_digits(ARRAY(counts), ARRAY(src), u32 length, u32 span, u32 spans, u32 shift) {
    // Neighbouring items count apart, as they often have the same digit.
    enum { COPIES = WARP < 16 ? WARP : 16 };
    SHARED u32 tally[DIGITS * COPIES];
    u32 row = GROUP / spans, first = GROUP % spans * span, end = min(first + span, length);
    GLOBAL const WORD *from = ELEMENTS(WORD, src) + (u64)row * length;
    for (u32 i = ITEM; i < DIGITS * COPIES; i += ITEMS) tally[i] = 0;
    BARRIER();
    for (u32 at = first + ITEM; at < end; at += TILE) {
        WORD x[EACH];
        UNROLL
        for (int k = 0; k < EACH; k++) x[k] = from[min(at + k * ITEMS, end - 1)];
        UNROLL
        for (int k = 0; k < EACH; k++) {
            if (at + k * ITEMS < end) ATOMIC_ADD(&tally[digit_of(x[k], shift) * COPIES + ITEM % COPIES], 1);
        }
    }
    BARRIER();
    for (u32 digit = ITEM; digit < DIGITS; digit += ITEMS) {
        u32 sum = 0;
        for (u32 i = 0; i < COPIES; i++) sum += tally[digit * COPIES + (i + digit / 2) % COPIES];
        ELEMENTS(u32, counts)[((u64)row * DIGITS + digit) * spans + GROUP % spans] = sum;
    }
}

// peers_of returns a bit for each item of the warp that has the same digit. votes has a word for each digit, which is zero between calls.
INLINE u32 peers_of(u32 digit, LOCAL u32 *votes) {
#ifdef __OPENCL_VERSION__
    atomic_or(&votes[digit], 1u << ITEM % WARP);
    BARRIER();
    u32 peers = votes[digit];
    BARRIER();
    votes[digit] = 0;
#else
    u32 peers = ~0u >> (32 - WARP);
    UNROLL
    for (int bit = 0; bit < 8; bit++) {
        u32 agree;
        asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; @!p not.b32 %0, %0; }"
            : "=r"(agree) : "r"(digit & 1 << bit), "r"(~0u >> (32 - WARP)));
        peers &= agree;
    }
#endif
    return peers;
}

// scatter_digits puts each tile of its span in order in local memory, so that it writes runs of neighbours.
// The first pass makes the indices, and the last writes only those, as int64s.
ENTRY(ITEMS) void scatter_digits(ARRAY(dst), ARRAY(src), ARRAY(dst_indices), ARRAY(src_indices), ARRAY(counts), u32 length, u32 span, u32 spans, u32 shift) {
    SHARED union { WORD x[TILE]; u32 index[TILE]; u32 votes[WARPS * DIGITS]; } tile;
    SHARED u32 ranks[WARPS * DIGITS], moves[DIGITS], words[PREFIX_WORDS];
    u32 row = GROUP / spans, first = GROUP % spans * span, end = min(first + span, length), lane = ITEM % WARP, total;
    u64 origin = (u64)row * length;
    LOCAL u32 *own_ranks = ranks + ITEM / WARP * DIGITS;

    // An item looks after some digits. next is where in the row the span's next element with each of them goes.
    u32 next[DIGITS_EACH], sum = 0;
    for (int d = 0; d < DIGITS_EACH; d++) {
        GLOBAL const u32 *sums = ELEMENTS(u32, counts) + ((u64)row * DIGITS + ITEM * DIGITS_EACH + d) * spans;
        if (spans > FEW_SPANS) {
            next[d] = sum + (first > 0 ? sums[GROUP % spans - 1] : 0);
            sum += sums[spans - 1];
            continue;
        }
        for (u32 i = 0; i < spans; i++) {
            if (i == GROUP % spans) next[d] = sum;
            sum += sums[i];
        }
    }
    sum = prefix(sum, &total, words);
    for (int d = 0; d < DIGITS_EACH; d++) next[d] += sum;

    for (u32 start = first; start < end; start += TILE) {
        // A warp has consecutive elements. Past the end there are greatest keys, which therefore stay at the end of the tile.
        u32 at = start + ITEM / WARP * WARP * EACH + lane, rank[EACH];
        WORD x[EACH];
        GLOBAL const WORD *from = ELEMENTS(WORD, src) + origin + at;
        if (start + TILE <= end) {
            UNROLL
            for (int k = 0; k < EACH; k++) x[k] = from[k * WARP];
        } else {
            UNROLL
            for (int k = 0; k < EACH; k++) x[k] = at + k * WARP < end ? from[k * WARP] : GREATEST;
        }
        BARRIER();
        for (u32 digit = lane; digit < DIGITS; digit += WARP) {
            own_ranks[digit] = 0;
#ifdef __OPENCL_VERSION__
            tile.votes[ITEM / WARP * DIGITS + digit] = 0;
#endif
        }
        WARP_BARRIER();
        UNROLL
        for (int k = 0; k < EACH; k++) {
            u32 digit = digit_of(x[k], shift), earlier = own_ranks[digit], peers = peers_of(digit, tile.votes + ITEM / WARP * DIGITS);
            u32 ahead = COUNT_ONES(peers & ((1u << lane) - 1));
            if (peers >> lane == 1) own_ranks[digit] = earlier + ahead + 1;
            rank[k] = (earlier + ahead) * DIGITS + digit;
            WARP_BARRIER();
        }
        BARRIER();

        // The ranks become where in the tile each warp's elements with each digit start.
        sum = 0;
        for (int d = 0; d < DIGITS_EACH; d++) {
            for (int w = 0; w < WARPS; w++) sum += ranks[w * DIGITS + ITEM * DIGITS_EACH + d];
        }
        sum = prefix(sum, &total, words);
        for (int d = 0; d < DIGITS_EACH; d++) {
            u32 digit = ITEM * DIGITS_EACH + d, move = next[d] - sum;
            for (int w = 0; w < WARPS; w++) {
                u32 count = ranks[w * DIGITS + digit];
                ranks[w * DIGITS + digit] = sum;
                sum += count;
            }
            moves[digit] = move, next[d] = move + sum;
        }
        BARRIER();
        UNROLL
        for (int k = 0; k < EACH; k++) {
            rank[k] = rank[k] / DIGITS + own_ranks[rank[k] % DIGITS];
            tile.x[rank[k]] = x[k];
        }
        BARRIER();

#ifndef INDICES
        GLOBAL WORD *to = ELEMENTS(WORD, dst) + origin;
        UNROLL
        for (int k = 0; k < EACH; k++) {
            u32 i = k * ITEMS + ITEM;
            WORD element = tile.x[i];
            if (i < end - start) to[moves[digit_of(element, shift)] + i] = element;
        }
#else
        bool is_last = shift == 8 * sizeof(WORD) - 8;
        u32 to[EACH], index[EACH];
        UNROLL
        for (int k = 0; k < EACH; k++) {
            index[k] = shift == 0 || at + k * WARP >= end ? at + k * WARP : ELEMENTS(u32, src_indices)[origin + at + k * WARP];
        }
        UNROLL
        for (int k = 0; k < EACH; k++) {
            u32 i = k * ITEMS + ITEM;
            WORD element = tile.x[i];
            to[k] = moves[digit_of(element, shift)] + i;
            if (i < end - start && !is_last) ELEMENTS(WORD, dst)[origin + to[k]] = element;
        }
        BARRIER();
        UNROLL
        for (int k = 0; k < EACH; k++) tile.index[rank[k]] = index[k];
        BARRIER();
        UNROLL
        for (int k = 0; k < EACH; k++) {
            u32 i = k * ITEMS + ITEM;
            if (i < end - start && is_last) ELEMENTS(i64, dst_indices)[origin + to[k]] = tile.index[i];
            if (i < end - start && !is_last) ELEMENTS(u32, dst_indices)[origin + to[k]] = tile.index[i];
        }
#endif
    }
}

#endif
