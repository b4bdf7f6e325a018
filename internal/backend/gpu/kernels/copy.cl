// Every strided copy. A work group reads its tile's source rows into local
// memory in aligned 16-byte vectors, then builds each aligned vector of its
// target rows from the words there. Only the ends of unaligned rows are
// written in smaller pieces, whatever the permutation or the element size.
//
// The kernel knows no shape: choose.go picks the tile and params.go describes it,
// in structs that mirror these. All of that arrives as arguments, so that no
// load has to wait for another, and every loop over it is unrolled, so that it
// stays in constant memory.

#define BATCH 4
#define GRID_AXES 10
#define TILE_AXES 8
#define ORIGIN_BYTES 48 // in whole vectors

typedef struct {
    u32 count, magic; // n / count is the high word of n * magic, shifted by one less than the bits of count - 1
    i64 dst_step, src_step;
    i64 dst_back, src_back; // how far the last tile is moved back, to fit
} grid_axis;

// An axis of the grid that is several in the source. A tile starts anywhere within a lap, which is one step along the last of those.
typedef struct {
    u32 step, last;  // the distance between tiles, and where the last one starts
    u32 lap;         // its length, or zero if there is no such axis
    u32 rows, words; // of the source and of a target row, for each step of one
    u32 padding;
    i64 src_lap;
} compound_axis;

// A position n along several axes, taken as one, lies at the sum over those axes
// of (n / the length of all before it) * jump.
typedef struct {
    u32 magic; // 2^31 / that length, rounded up
    int local_jump;
    u32 global_jump[2]; // the halves of an i64, which compile to less when they are summed apart
} tile_axis;

// Work on rows is numbered, and every row gets as many numbers as the one that needs most.
typedef struct {
    u32 each;
    u32 magic; // 2^31 / each, rounded up
} slots;

// A tile_axis for the words of a target row.
typedef struct {
    u32 magic;
    int local_jump;
    u32 length;    // of all the axes before it
    u32 multiples; // has a bit set at each multiple of that length
} column_axis;

typedef struct {
    u32 bytes;     // in one row
    u32 count;     // of rows
    slots vectors; // that a source row touches, or that a target row has whole
    u32 first;     // where in local memory the first row starts
    u32 axes;
    tile_axis axis[TILE_AXES];
} tile_rows;

// The places of narrow words along several axes repeat with each step of the outermost one. A memo lists them for one period.
typedef struct {
    slots period; // its length in words, or zero for no memo
    int jump;     // how much further on each period lies
    u32 plane;    // the distance in vectors between the halves of an entry
} memo_shape;

typedef struct {
    i64 dst, src; // offsets of the first tile
    tile_rows reads, writes;
    u32 swizzle_shift, swizzle_mask; // pick the address bits that scatter a line over the banks
    u32 size;                        // of the tile in local memory; its origin and the memo follow it
    u32 unit;                        // the whole vectors of a target row start and end at multiples of this
    slots ends;                      // the words before and after those
    u32 cut, halo;                   // the axis of the grid that cuts the target's rows, if any, and whether tiles overlap along it
    compound_axis compound;          // more about that axis, if it is compound
    memo_shape memo;
    u32 column_axes, grid_axes;
    column_axis column[TILE_AXES];
    grid_axis grid[GRID_AXES];
} copy_params;

typedef struct {
    i64 dst, src;
    // Whether each end of a target row is this tile's to write. Otherwise a
    // neighbour's rows overlap these, and hold it in whole vectors.
    u32 head, tail;
    u32 row, column; // the numbers of its first source row and target column, within a lap
    u32 place;       // where row zero of that lap would start in local memory
    u32 padding;
} origin;

// Where a row starts.
typedef struct {
    i64 offset; // in global memory
    u32 place;  // in local memory
} row;

INLINE row find_row(const tile_rows rows, u32 number, i64 base, origin o) {
    u64 low = base + (u64)rows.axis[0].global_jump[0] * number;
    u32 high = rows.axis[0].global_jump[1] * number;
    u32 place = o.place + rows.first + rows.axis[0].local_jump * number;
    EACH(i, 1, rows.axes, TILE_AXES) {
        u32 laps = divide(number, rows.axis[i].magic);
        low += (u64)rows.axis[i].global_jump[0] * laps;
        high += rows.axis[i].global_jump[1] * laps;
        place += rows.axis[i].local_jump * laps;
    }
    row r = {(i64)(low + ((u64)high << 32)), place};
    return r;
}

INLINE origin locate(const copy_params p) {
    origin o = {p.dst, p.src, 1, 1, 0, 0, 0, 0};
    u32 rest = GROUP, along = 0;
    EACH(i, 0, p.grid_axes, GRID_AXES) {
        u32 quotient = MUL_HIGH(rest, p.grid[i].magic) >> (63 - LEADING_ZEROS(p.grid[i].count - 1));
        u32 index = rest - quotient * p.grid[i].count;
        bool last = index == p.grid[i].count - 1;
        o.dst += p.grid[i].dst_step * index - (last ? p.grid[i].dst_back : 0);
        o.src += p.grid[i].src_step * index - (last ? p.grid[i].src_back : 0);
        if (i == p.cut) {
            along = index;
            o.head = !p.halo || index == 0;
            o.tail = !p.halo || last;
        }
        rest = quotient;
    }
    if (p.compound.lap) {
        u32 start = min(along * p.compound.step, p.compound.last);
        u32 laps = start / p.compound.lap, within = start - laps * p.compound.lap;
        o.src += p.compound.src_lap * laps;
        o.row = within * p.compound.rows;
        o.column = within * p.compound.words;
    }
    // The first row keeps its alignment, and starts in the first vector.
    o.place = o.src & 15;
    if (o.row) o.place -= find_row(p.reads, o.row, 0, o).place & -16;
    return o;
}

INLINE u32 swizzled(u32 at, const copy_params p) { return at ^ (at >> p.swizzle_shift & p.swizzle_mask); }

// Puts the quarters of a vector where the swizzled place of its first byte says that they go.
INLINE uint4 reordered(uint4 v, u32 place) {
    bool odd = place & 4, high = place & 8;
    u32 x = odd ? v.y : v.x, y = odd ? v.x : v.y, z = odd ? v.w : v.z, w = odd ? v.z : v.w;
    v.x = high ? z : x, v.y = high ? w : y, v.z = high ? x : z, v.w = high ? y : w;
    return v;
}

// One of the aligned vectors that the source rows touch.
typedef struct {
    i64 offset;
    u32 place;
    bool wanted;
} source_vector;

INLINE source_vector find_vector(u32 number, const copy_params p, origin o) {
    u32 n = divide(number, p.reads.vectors.magic);
    row r = find_row(p.reads, o.row + n, o.src, o);
    int at = 16 * (number - n * p.reads.vectors.each) - ((u32)r.offset & 15);
    source_vector v = {r.offset + at, swizzled(r.place + at, p), n < p.reads.count && at < (int)p.reads.bytes};
    return v;
}

// Whether the swizzle also moves the quarters of a vector.
INLINE bool moves_quarters(const u32 word, const copy_params p) { return word < 4 && p.swizzle_mask & 12; }

#ifdef ASYNC_LOADS

// With no register to wait for, the whole tile is on its way at once.
INLINE void start_tile(const u32 word, LOCAL uint4 *tile, GLOBAL const u8 *src, const copy_params p, origin o) {
#pragma unroll 2
    for (u32 number = ITEM; number < p.reads.count * p.reads.vectors.each; number += GROUP_SIZE) {
        source_vector v = find_vector(number, p, o);
        if (v.wanted) start_load(tile + v.place / 16, src + v.offset);
    }
}

// Such loads cannot move quarters, so that takes a pass of its own.
INLINE void finish_tile(const u32 word, LOCAL uint4 *tile, const copy_params p) {
    finish_loads();
    if (!moves_quarters(word, p)) return;
    BARRIER();
#pragma unroll 2
    for (u32 i = ITEM; i < p.size / 16; i += GROUP_SIZE) tile[i] = reordered(tile[i], swizzled(16 * i, p));
}

#else

// Loads a batch of vectors into registers before it waits for any.
INLINE void start_tile(const u32 word, LOCAL uint4 *tile, GLOBAL const u8 *src, const copy_params p, origin o) {
    for (u32 first = ITEM; first < p.reads.count * p.reads.vectors.each; first += BATCH * GROUP_SIZE) {
        source_vector v[BATCH];
        uint4 data[BATCH];
        EACH(i, 0, BATCH, BATCH) {
            v[i] = find_vector(first + i * GROUP_SIZE, p, o);
            if (v[i].wanted) data[i] = *(GLOBAL const uint4 *)(src + v[i].offset);
        }
        if (moves_quarters(word, p)) {
            EACH(i, 0, BATCH, BATCH) if (v[i].wanted) tile[v[i].place / 16] = reordered(data[i], v[i].place);
        } else {
            EACH(i, 0, BATCH, BATCH) if (v[i].wanted) tile[v[i].place / 16] = data[i];
        }
    }
}

INLINE void finish_tile(const u32 word, LOCAL uint4 *tile, const copy_params p) {}

#endif

// Finds words along several axes, and divides only for the first word. Each of the others is a step further, which is longer where more axes move on.
INLINE void walk_axes(u32 *places, const u32 count, u32 column, const copy_params p) {
    u32 step = p.column[0].local_jump;
    EACH(w, 1, count, 16) places[w] = step;
    EACH(i, 1, p.column_axes, TILE_AXES) {
        u32 laps = divide(column, p.column[i].magic);
        u32 next_lap = (laps + 1) * p.column[i].length - column;
        u32 moves = p.column[i].multiples << min(next_lap, 16u);
        places[0] += laps * p.column[i].local_jump;
        step += p.column[i].local_jump;
        EACH(w, 1, count, 16) places[w] = moves & 1 << w ? step : places[w];
    }
    EACH(w, 1, count, 16) places[w] += places[w - 1];
}

// Sets the places in local memory of count words of a target row, from a column on.
INLINE void place_words(u32 *places, const u32 count, row r, u32 column, const copy_params p, origin o) {
    column += o.column;
    places[0] = r.place + column * p.column[0].local_jump;
    if (p.column_axes > 1) {
        walk_axes(places, count, column, p);
    } else {
        EACH(w, 1, count, 16) places[w] = places[w - 1] + p.column[0].local_jump;
    }
    if (count < 8 || p.swizzle_mask) {
        EACH(w, 0, count, 16) places[w] = swizzled(places[w], p);
    }
}

// A place fits 16 bits, so narrow words are placed two at a time, in the halves of a u32. This is a number in both.
#define BOTH(n) ((n) * 0x10001)

// Where in the memo the entry for a column is. One is skipped after each vector's worth, which spreads a warp's over the banks.
INLINE u32 memo_entry(u32 column, const u32 count) { return column + column / count; }

// An entry has the places of count words from its column on, in pairs.
INLINE void fill_memo(LOCAL uint4 *memo, const u32 count, const copy_params p, origin o) {
    for (u32 column = ITEM; column < p.memo.period.each; column += GROUP_SIZE) {
        u32 places[16];
        places[0] = (o.column + column) * p.column[0].local_jump;
        walk_axes(places, count, o.column + column, p);
        EACH(w, 0, count / 2, 8) places[w] = places[2 * w] + (places[2 * w + 1] << 16);
        EACH(i, 0, count / 8, 2) memo[memo_entry(column, count) + i * p.memo.plane] = vector_of(places + 4 * i);
    }
}

// Is place_words for narrow words, in a row that has a memo or else one axis.
INLINE void place_pairs(u32 *places, const u32 count, row r, u32 column, LOCAL const uint4 *memo, const copy_params p, origin o) {
    u32 pairs[8];
    if (p.memo.period.each) {
        u32 laps = divide(column, p.memo.period.magic);
        u32 entry = memo_entry(column - laps * p.memo.period.each, count);
        u32 start = BOTH(r.place + laps * p.memo.jump);
        EACH(i, 0, count / 8, 2) {
            uint4 v = memo[entry + i * p.memo.plane];
            pairs[4 * i] = start + v.x, pairs[4 * i + 1] = start + v.y, pairs[4 * i + 2] = start + v.z, pairs[4 * i + 3] = start + v.w;
        }
    } else {
        u32 step = p.column[0].local_jump;
        pairs[0] = BOTH(r.place + (o.column + column) * step) + (step << 16);
        EACH(i, 1, count / 2, 8) pairs[i] = pairs[i - 1] + BOTH(2 * step);
    }
    if (p.swizzle_mask) {
        EACH(i, 0, count / 2, 8) pairs[i] ^= pairs[i] >> p.swizzle_shift & BOTH(p.swizzle_mask);
    }
    EACH(i, 0, count / 2, 8) places[2 * i] = pairs[i] & 0xffff, places[2 * i + 1] = pairs[i] >> 16;
}

INLINE uint4 gather(const u32 word, LOCAL const u8 *tile, const u32 *places) {
    if (word == 16) return *(LOCAL const uint4 *)(tile + places[0]);
    u32 parts[4] = {0, 0, 0, 0};
    EACH(w, 0, 16 / word, 16) {
        LOCAL const u8 *at = tile + places[w];
        if (word == 8) {
            uint2 two = *(LOCAL const uint2 *)at;
            parts[2 * w] = two.x, parts[2 * w + 1] = two.y;
        } else {
            u32 value = word == 4 ? *(LOCAL const u32 *)at : word == 2 ? *(LOCAL const u16 *)at : *at;
            parts[w * word / 4] += value << w * word % 4 * 8;
        }
    }
    return vector_of(parts);
}

INLINE void write_vectors(const u32 word, GLOBAL u8 *dst, LOCAL const u8 *tile, const copy_params p, origin o) {
#pragma unroll 1
    for (u32 number = ITEM; number < p.writes.count * p.writes.vectors.each; number += GROUP_SIZE) {
        u32 n = divide(number, p.writes.vectors.magic);
        row r = find_row(p.writes, n, o.dst, o);
        u32 head = -(u32)r.offset & (p.unit - 1);
        u32 along = 16 * (number - n * p.writes.vectors.each);
        if (head + (along | (p.unit - 1)) >= p.writes.bytes) continue;
        u32 places[16];
        if (word < 4 && (p.memo.period.each || p.column_axes <= 1)) {
            place_pairs(places, 16 / word, r, (head + along) / word, (LOCAL const uint4 *)(tile + p.size + ORIGIN_BYTES), p, o);
        } else {
            place_words(places, 16 / word, r, (head + along) / word, p, o);
        }
        *(GLOBAL uint4 *)(dst + r.offset + (head + along)) = gather(word, tile, places);
    }
}

// Writes the ends of the target's rows, a word for each work item. Neighbours' stores merge, so each end is one write to the cache.
INLINE void write_ends(const u32 word, GLOBAL u8 *dst, LOCAL const u8 *tile, const copy_params p, origin o) {
#pragma unroll 1
    for (u32 number = ITEM; number < p.writes.count * p.ends.each; number += GROUP_SIZE) {
        u32 n = divide(number, p.ends.magic);
        row r = find_row(p.writes, n, o.dst, o);
        u32 head = min(-(u32)r.offset & (p.unit - 1), p.writes.bytes);
        u32 at = word * (number - n * p.ends.each);
        if (!(at < head ? o.head : o.tail)) continue;
        if (at >= head) at += (p.writes.bytes - head) & -p.unit;
        if (at >= p.writes.bytes) continue;
        u32 place;
        place_words(&place, 1, r, at / word, p, o);
        copy_word(word, dst + r.offset + at, tile + place);
    }
}

INLINE void write_tile(const u32 word, GLOBAL u8 *dst, LOCAL const u8 *tile, const copy_params p, origin o) {
    write_vectors(word, dst, tile, p, o);
    if (p.ends.each && (o.head || o.tail)) write_ends(word, dst, tile, p, o);
}

// One work item locates the tile for all.
INLINE void copy(const u32 word, GLOBAL u8 *RESTRICT dst, GLOBAL const u8 *RESTRICT src, const copy_params p, LOCAL uint4 *tile) {
    LOCAL origin *located = (LOCAL origin *)(tile + p.size / 16);
    if (ITEM == 0) *located = locate(p);
    BARRIER();
    start_tile(word, tile, src, p, *located);
    if (word < 4) fill_memo(tile + (p.size + ORIGIN_BYTES) / 16, 16 / word, p, *located);
    finish_tile(word, tile, p);
    BARRIER();
    write_tile(word, dst, (LOCAL const u8 *)tile, p, *located);
}

// Three of the largest groups should fit a multiprocessor's registers.
#define BOUNDS 512, 3
#define COPY(word)                                                                                                                     \
    ENTRY(BOUNDS) void copy##word(GLOBAL u8 *RESTRICT dst, GLOBAL const u8 *RESTRICT src, const copy_params p LOCAL_PARAMETER(tile)) { \
        LOCAL_DECLARATION(tile);                                                                                                       \
        copy(word, dst, src, p, tile);                                                                                                 \
    }

COPY(1)
COPY(2)
COPY(4)
COPY(8)
COPY(16)
