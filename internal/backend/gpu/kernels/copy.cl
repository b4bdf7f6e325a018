// Every strided copy. A work group reads its tile's source rows into local
// memory in aligned 16-byte vectors, then builds each aligned vector of its
// target rows from the words there. Global memory sees nothing but whole,
// coalesced vectors, whatever the permutation, the element size or the alignment.
//
// The kernel knows no shape: tile.go chooses the tile and params.go describes it,
// in structs that mirror these. All of that arrives as arguments, so that no
// load has to wait for another, and every loop over it is unrolled, so that it
// stays in constant memory.

#define BATCH 4
#define GRID_AXES 10
#define TILE_AXES 8

typedef struct {
    u32 count, magic, shift; // n / count is the high word of n * magic, shifted
    u32 halo;                // whether tiles overlap along this axis
    i64 dst_step, src_step;
    i64 dst_last, src_last; // the last tile is moved back to fit
} grid_axis;

// A position n along several axes, taken as one, lies at the sum over those axes
// of (n / the length of all before it) * jump.
typedef struct {
    u32 magic; // 2^31 / that length, rounded up
    int local_jump;
    i64 global_jump;
} tile_axis;

typedef struct {
    u32 bytes;   // in one row
    u32 vectors; // the most that one row touches
    u32 magic;   // 2^31 / vectors, rounded up
    u32 total;   // vectors in all rows
    u32 first;   // where in local memory the first row starts
    u32 axes;
    tile_axis axis[TILE_AXES];
} tile_rows;

typedef struct {
    i64 dst, src; // offsets of the first tile
    tile_rows reads, writes;
    u32 swizzle_shift, swizzle_mask; // pick the address bits that scatter a line over the banks
    u32 column_axes, grid_axes;
    tile_axis column[TILE_AXES]; // the words of a target row
    grid_axis grid[GRID_AXES];
} copy_params;

// Runs the statement that follows for i from first to count, where count is at most most.
#define EACH(i, first, count, most) _Pragma("unroll") for (u32 i = first; i < most; i++) if (i >= (count)) break; else

typedef struct {
    i64 dst, src;
    // Whether the ragged vector at each end of a target row is this tile's to
    // write. Otherwise a neighbour's rows overlap these and hold it whole.
    bool head, tail;
} origin;

INLINE origin locate(const copy_params p) {
    origin o = {p.dst, p.src, true, true};
    u32 rest = GROUP;
    EACH(i, 0, p.grid_axes, GRID_AXES) {
        u32 quotient = MUL_HIGH(rest, p.grid[i].magic) >> p.grid[i].shift;
        u32 index = rest - quotient * p.grid[i].count;
        bool last = index == p.grid[i].count - 1;
        o.dst += last ? p.grid[i].dst_last : p.grid[i].dst_step * index;
        o.src += last ? p.grid[i].src_last : p.grid[i].src_step * index;
        if (p.grid[i].halo) {
            o.head = index == 0;
            o.tail = last;
        }
        rest = quotient;
    }
    return o;
}

// Exact while n times the divisor is under 2^31.
INLINE u32 divide(u32 n, u32 magic) { return MUL_HIGH(2 * n, magic); }

INLINE u32 swizzled(u32 at, const copy_params p) { return at ^ (at >> p.swizzle_shift & p.swizzle_mask); }

// Puts the quarters of a vector where the swizzled place of its first byte says that they go.
INLINE uint4 reordered(uint4 v, u32 place) {
    bool odd = place & 4, high = place & 8;
    u32 x = odd ? v.y : v.x, y = odd ? v.x : v.y, z = odd ? v.w : v.z, w = odd ? v.z : v.w;
    v.x = high ? z : x, v.y = high ? w : y, v.z = high ? x : z, v.w = high ? y : w;
    return v;
}

// One of a tile's vectors.
typedef struct {
    i64 row;   // where its row starts in global memory
    u32 place; // and in local memory
    int at;    // where it starts in the row, which for the first may be before the row does
} vector;

INLINE vector find(const tile_rows rows, u32 number, i64 base, u32 local_base) {
    u32 r = divide(number, rows.magic);
    vector v = {base + rows.axis[0].global_jump * r, local_base + rows.first + rows.axis[0].local_jump * r, 0};
    EACH(i, 1, rows.axes, TILE_AXES) {
        u32 laps = divide(r, rows.axis[i].magic);
        v.row += rows.axis[i].global_jump * laps;
        v.place += rows.axis[i].local_jump * laps;
    }
    v.at = 16 * (number - r * rows.vectors) - ((u32)v.row & 15);
    return v;
}

INLINE void read_tile(const u32 word, LOCAL uint4 *tile, GLOBAL const u8 *src, const copy_params p, origin o) {
    for (u32 first = ITEM; first < p.reads.total; first += BATCH * GROUP_SIZE) {
        uint4 data[BATCH];
        u32 place[BATCH];
        bool wanted[BATCH];
        EACH(i, 0, BATCH, BATCH) {
            u32 number = first + i * GROUP_SIZE;
            vector v = find(p.reads, number, o.src, (u32)o.src & 15);
            wanted[i] = number < p.reads.total && v.at < (int)p.reads.bytes;
            place[i] = swizzled(v.place + v.at, p);
            if (wanted[i]) data[i] = *(GLOBAL const uint4 *)(src + v.row + v.at);
        }
        EACH(i, 0, BATCH, BATCH) {
            if (wanted[i]) tile[place[i] / 16] = word < 4 ? reordered(data[i], place[i]) : data[i];
        }
    }
}

// Sets the places in local memory of count words of a target row, from the given one on.
INLINE void place_words(u32 *places, const u32 count, u32 row, u32 column, const copy_params p) {
    EACH(w, 0, count, 16) places[w] = row + (column + w) * p.column[0].local_jump;
    EACH(i, 1, p.column_axes, TILE_AXES) {
        EACH(w, 0, count, 16) places[w] += divide(column + w, p.column[i].magic) * p.column[i].local_jump;
    }
    EACH(w, 0, count, 16) places[w] = swizzled(places[w], p);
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
    uint4 out;
    out.x = parts[0], out.y = parts[1], out.z = parts[2], out.w = parts[3];
    return out;
}

INLINE void copy_word(const u32 word, GLOBAL u8 *to, LOCAL const u8 *from) {
    if (word == 1) *to = *from;
    if (word == 2) *(GLOBAL u16 *)to = *(LOCAL const u16 *)from;
    if (word == 4) *(GLOBAL u32 *)to = *(LOCAL const u32 *)from;
    if (word == 8) *(GLOBAL u64 *)to = *(LOCAL const u64 *)from;
}

INLINE void write_tile(const u32 word, GLOBAL u8 *dst, LOCAL const u8 *tile, const copy_params p, origin o) {
#pragma unroll 1
    for (u32 number = ITEM; number < p.writes.total; number += GROUP_SIZE) {
        vector v = find(p.writes, number, o.dst, (u32)o.src & 15);
        int end = min(v.at + 16, (int)p.writes.bytes);
        u32 places[16];
        if (word == 16 || (v.at >= 0 && end == v.at + 16)) {
            place_words(places, 16 / word, v.place, (u32)v.at / word, p);
            *(GLOBAL uint4 *)(dst + v.row + v.at) = gather(word, tile, places);
        } else if (v.at < 0 ? o.head : o.tail) {
#pragma unroll 1
            for (int at = max(v.at, 0); at < end; at += word) {
                place_words(places, 1, v.place, (u32)at / word, p);
                copy_word(word, dst + v.row + at, tile + places[0]);
            }
        }
    }
}

#define COPY(word)                                                                     \
    ENTRY(512) void copy##word(GLOBAL u8 *RESTRICT dst, GLOBAL const u8 *RESTRICT src, \
                               const copy_params p LOCAL_PARAMETER(tile)) {            \
        LOCAL_DECLARATION(tile);                                                       \
        origin o = locate(p);                                                          \
        read_tile(word, tile, src, p, o);                                              \
        BARRIER();                                                                     \
        write_tile(word, dst, (LOCAL const u8 *)tile, p, o);                           \
    }

COPY(1)
COPY(2)
COPY(4)
COPY(8)
COPY(16)
