// Every strided copy. A work group reads its tile's source rows into local
// memory in aligned 16-byte vectors, then builds each aligned vector of its
// target rows from the words there. Global memory sees nothing but whole,
// coalesced vectors, whatever the permutation, the element size or the alignment.
//
// The kernel knows no shape. tile.go chooses the tile and tables.go writes down
// where its rows and words are; the structs here are mirrored there.

#define BATCH 4

typedef struct {
    u32 table;   // position of the rows in the tables, in vectors
    u32 bytes;   // in one row
    u32 vectors; // the most that one row touches
    u32 magic;   // 2^31 / vectors, rounded up
    u32 total;   // vectors in all rows
    u32 unused;
} rows_params;

typedef struct {
    i64 dst, src; // offsets of the first tile
    rows_params reads, writes;
    u32 axes;       // of the grid of tiles; they come first in the tables
    u32 gather;     // position of the words' places in the tables
    u32 align_bits; // target rows start at multiples of 1 << align_bits
    u32 swizzle;    // picks the address bits that scatter vectors over the banks
} copy_params;

typedef struct {
    i64 dst, src;
    // Whether the ragged vector at each end of a target row is this tile's to
    // write. Otherwise a neighbour's rows overlap these and hold it whole.
    bool head, tail;
} origin;

INLINE i64 join(u32 low, u32 high) { return (i64)((u64)high << 32 | low); }

INLINE origin locate(GLOBAL const uint4 *axis, copy_params p) {
    origin o = {p.dst, p.src, true, true};
    u32 rest = GROUP;
    for (u32 i = 0; i < p.axes; i++, axis += 3) {
        uint4 head = axis[0]; // count, magic, shift, halo
        u32 quotient = MUL_HIGH(rest, head.y) >> head.z;
        u32 index = rest - quotient * head.x;
        bool last = index == head.x - 1;
        uint4 move = axis[last ? 2 : 1]; // the last tile's offsets, or one step's
        u32 times = last ? 1 : index;
        o.dst += join(move.x, move.y) * times;
        o.src += join(move.z, move.w) * times;
        if (head.w) {
            o.head = index == 0;
            o.tail = last;
        }
        rest = quotient;
    }
    return o;
}

// Takes one 16-bit address, or two side by side.
INLINE u32 swizzled(u32 at, u32 shift, u32 mask) { return at ^ (at >> shift & mask); }

INLINE void read_tile(LOCAL uint4 *tile, GLOBAL const u8 *src, GLOBAL const uint4 *tables,
                      copy_params p, origin o) {
    const u32 none = 0xffffffff;
    for (u32 first = ITEM; first < p.reads.total; first += BATCH * GROUP_SIZE) {
        uint4 data[BATCH];
        u32 place[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            u32 v = first + i * GROUP_SIZE;
            place[i] = none;
            if (v < p.reads.total) {
                u32 r = MUL_HIGH(2 * v, p.reads.magic);
                uint4 row = tables[p.reads.table + r];
                i64 start = o.src + join(row.x, row.y);
                int at = 16 * (v - r * p.reads.vectors) - ((u32)start & 15);
                if (at < (int)p.reads.bytes) {
                    data[i] = *(GLOBAL const uint4 *)(src + start + at);
                    place[i] = ((u32)o.src & 15) + row.z + at;
                }
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (place[i] != none) tile[swizzled(place[i], p.swizzle, 0x70) / 16] = data[i];
        }
    }
}

// Builds one vector from the words at base plus each of its places.
INLINE uint4 gather(const int word, LOCAL const u8 *tile, GLOBAL const uint4 *places, u32 entry, u32 base,
                    u32 swizzle) {
    uint4 out;
    if (word == 16) {
        u32 at = base + ((GLOBAL const u16 *)places)[entry];
        return *(LOCAL const uint4 *)(tile + swizzled(at, swizzle, 0x70));
    }
    u32 pairs[8];
    if (word == 8) {
        pairs[0] = ((GLOBAL const u32 *)places)[entry];
    } else if (word == 4) {
        uint2 two = ((GLOBAL const uint2 *)places)[entry];
        pairs[0] = two.x, pairs[1] = two.y;
    } else {
#pragma unroll
        for (int i = 0; i < 2 / word; i++) {
            uint4 four = places[entry * (2 / word) + i];
            pairs[4 * i] = four.x, pairs[4 * i + 1] = four.y, pairs[4 * i + 2] = four.z, pairs[4 * i + 3] = four.w;
        }
    }
    u32 parts[4] = {0, 0, 0, 0};
#pragma unroll
    for (int i = 0; i < 16 / word; i++) {
        u32 pair = swizzled(pairs[i / 2] + base * 0x10001, swizzle, 0x700070);
        LOCAL const u8 *at = tile + (i % 2 ? pair >> 16 : pair & 0xffff);
        if (word == 8) {
            uint2 two = *(LOCAL const uint2 *)at;
            parts[2 * i] = two.x, parts[2 * i + 1] = two.y;
        } else {
            u32 value = word == 4 ? *(LOCAL const u32 *)at : word == 2 ? *(LOCAL const u16 *)at : *at;
            parts[i * word / 4] += value << i * word % 4 * 8;
        }
    }
    out.x = parts[0], out.y = parts[1], out.z = parts[2], out.w = parts[3];
    return out;
}

// Stores the bytes of a vector from low up to high.
INLINE void store_part(const int word, GLOBAL u8 *dst, uint4 data, int low, int high) {
    const int unit = word < 4 ? word : 4;
    for (int i = max(low, 0); i < min(high, 16); i += unit) {
        u32 value = (i < 8 ? i < 4 ? data.x : data.y : i < 12 ? data.z : data.w) >> i % 4 * 8;
        if (unit == 4) *(GLOBAL u32 *)(dst + i) = value;
        if (unit == 2) *(GLOBAL u16 *)(dst + i) = (u16)value;
        if (unit == 1) dst[i] = (u8)value;
    }
}

INLINE void write_tile(const int word, GLOBAL u8 *dst, LOCAL const uint4 *tile,
                       GLOBAL const uint4 *tables, copy_params p, origin o) {
    for (u32 v = ITEM; v < p.writes.total; v += GROUP_SIZE) {
        u32 r = MUL_HIGH(2 * v, p.writes.magic), column = v - r * p.writes.vectors;
        uint4 row = tables[p.writes.table + r];
        i64 start = o.dst + join(row.x, row.y);
        u32 shift = (u32)start & 15;
        int at = 16 * column - shift, left = p.writes.bytes - at;
        if (left <= 0 || (at < 0 && !o.head) || (left < 16 && !o.tail)) continue;
        uint4 data = gather(word, (LOCAL const u8 *)tile, tables + p.gather,
                            (shift >> p.align_bits) * p.writes.vectors + column, ((u32)o.src & 15) + row.z, p.swizzle);
        if (word == 16 || (at >= 0 && left >= 16)) {
            *(GLOBAL uint4 *)(dst + start + at) = data;
        } else {
            store_part(word, dst + start + at, data, -at, left);
        }
    }
}

#define COPY(word)                                                                            \
    ENTRY(512) void copy##word(GLOBAL u8 *RESTRICT dst, GLOBAL const u8 *RESTRICT src,        \
                               GLOBAL const uint4 *RESTRICT tables,                           \
                               copy_params p LOCAL_PARAMETER(tile)) {                         \
        LOCAL_DECLARATION(tile);                                                              \
        origin o = locate(tables, p);                                                         \
        read_tile(tile, src, tables, p, o);                                                   \
        BARRIER();                                                                            \
        write_tile(word, dst, tile, tables, p, o);                                            \
    }

COPY(1)
COPY(2)
COPY(4)
COPY(8)
COPY(16)
