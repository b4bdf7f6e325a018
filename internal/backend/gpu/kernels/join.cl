// Joins of dense arrays, in one trip through memory. Each array is taken as a
// matrix, and a row of the target is a row of each part in turn.
//
// A tile is some whole rows of the target, or a window on one long row, so its
// share of each part is one run of bytes. A work group reads those runs in aligned
// vectors, puts each word where it belongs in local memory, and writes aligned
// vectors from there. The structs in join.go mirror these.

#define BATCH 4

// OpenCL takes buffers only as arguments of their own. There are as many parts as fit a kernel's arguments, which may take 1 KiB or 4.
#define EIGHT(f, n) f(n##0), f(n##1), f(n##2), f(n##3), f(n##4), f(n##5), f(n##6), f(n##7)
#define THIRTY_TWO(f, n) EIGHT(f, n##0), EIGHT(f, n##1), EIGHT(f, n##2), EIGHT(f, n##3)
#if defined(ARGUMENT_BYTES) && ARGUMENT_BYTES < 4096
#define PARTS 32
#define EACH_BUFFER(f) THIRTY_TWO(f, a)
#else
#define PARTS 128
#define EACH_BUFFER(f) THIRTY_TWO(f, a), THIRTY_TWO(f, b), THIRTY_TWO(f, c), THIRTY_TWO(f, d)
#endif

typedef struct {
    i64 offset; // of the part in its buffer
    i64 end;    // of its bytes in a row of the target
} join_part;

typedef struct {
    i64 dst, pitch; // where the target's first row starts, and how far apart its rows are
    i64 rows, row_bytes;
    u32 tile_rows, window; // the size of a tile, in rows and in bytes of each
    u32 windows;           // in a row
    u32 local_pitch;       // equals pitch modulo 16, so aligned vectors stay aligned
    u32 skew;              // local memory skips 4 bytes after every 2^skew, which spreads the words over its banks
    u32 size;              // of the tile there; the sources and the shares follow it
    u32 parts, padding;
    join_part part[PARTS];
} join_params;

// Where a tile lies in the target.
typedef struct {
    i64 row, column; // of the first byte
    i64 dst;         // that byte's offset
    u32 rows, bytes;
} box;

// A tile's share of one part.
typedef struct {
    GLOBAL const u8 *from;
    u32 head;      // bytes before the first aligned vector
    u32 first;     // the number of that vector, among those that the group reads
    u32 place;     // where the first byte goes in local memory
    u32 width;     // bytes in each row
    u32 magic;     // the reciprocal of that
    u32 multiples; // has a bit set at each multiple of it
} share;

INLINE u32 reciprocal(u32 n) { return 0x7fffffff / n + 1; }

INLINE i64 clamped(i64 n, i64 most) { return n < 0 ? 0 : n > most ? most : n; }

INLINE u32 skewed(u32 place, const join_params p) { return place + (place >> p.skew) * 4; }

INLINE box locate(const join_params p) {
    box b;
    b.row = (i64)(GROUP / p.windows) * p.tile_rows;
    b.column = (i64)(GROUP % p.windows) * p.window;
    b.dst = p.dst + b.row * p.pitch + b.column;
    b.rows = clamped(p.rows - b.row, p.tile_rows);
    b.bytes = clamped(p.row_bytes - b.column, p.window);
    return b;
}

// A whole part, with where its bytes end in a row of the target.
typedef struct {
    GLOBAL const u8 *from;
    i64 end;
} source;

// Copies the parts to local memory, where they can be indexed; indexing the arguments might copy them in every work item, or crash. Warps take turns.
INLINE void list_sources(LOCAL source *sources, GLOBAL const u8 *const *buffers, const join_params p) {
    u32 item = 0;
    EACH(eight, 0, (p.parts + 7) / 8, PARTS / 8) {
        if (ITEM == item) {
            EACH(within, 0, 8, 8) {
                const u32 i = 8 * eight + within;
                sources[i].from = buffers[i] + p.part[i].offset;
                sources[i].end = p.part[i].end;
            }
        }
        item = item + 32 < GROUP_SIZE ? item + 32 : 0;
    }
}

INLINE share share_of(u32 part, LOCAL const source *sources, box b) {
    i64 start = part ? sources[part - 1].end : 0, end = sources[part].end;
    u32 before = clamped(start - b.column, b.bytes);
    share s;
    s.from = sources[part].from + b.row * (end - start) + clamped(b.column - start, end - start);
    s.head = -(size_t)s.from & 15;
    s.first = b.rows * before / 16;
    s.place = (b.dst & 15) + before;
    s.width = clamped(end - b.column, b.bytes) - before;
    s.magic = reciprocal(max(s.width, 1u));
    s.multiples = 1;
    EACH(doubling, 0, 4, 4) s.multiples |= s.multiples << min(s.width << doubling, 16u);
    return s;
}

// Finds the parts that a work item's batch of vectors come from, by bisection.
INLINE void find_parts(u32 *part, u32 first, LOCAL const share *shares, u32 parts) {
    EACH(i, 0, BATCH, BATCH) part[i] = 0;
#pragma unroll 1
    for (u32 left = parts; left > 1; left -= left / 2) {
        EACH(i, 0, BATCH, BATCH) {
            u32 middle = part[i] + left / 2;
            part[i] = shares[middle].first <= first + i * GROUP_SIZE ? middle : part[i];
        }
    }
}

// Puts the words of a vector in their places, if the bit of inside for their first byte is set. The vector starts at some byte of a share.
INLINE void scatter(const u32 word, LOCAL u8 *tile, uint4 v, int start, u32 inside, share s, const join_params p) {
    u32 quarters[4] = {v.x, v.y, v.z, v.w};
    u32 row = divide(max(start, 0), s.magic), gap = p.local_pitch - s.width;
    u32 row_starts = s.multiples << min((row + 1) * s.width - start, 16u);
    u32 place = s.place + start + row * gap;
    EACH(w, 0, 16 / word, 16) {
        if (w > 0) place += row_starts & 1 << w * word ? gap + word : word;
        LOCAL u8 *to = tile + skewed(place, p);
        u32 value = quarters[w * word / 4] >> w * word % 4 * 8;
        bool wanted = inside & 1 << w * word;
        if (wanted && word == 1) *to = value;
        if (wanted && word == 2) *(LOCAL u16 *)to = value;
        if (wanted && word == 4) *(LOCAL u32 *)to = value;
    }
}

// Reads the aligned vectors that lie wholly in the shares.
INLINE void read_vectors(const u32 word, LOCAL u8 *tile, LOCAL const share *shares, const join_params p, box b) {
    for (u32 first = ITEM; first < b.rows * b.bytes / 16; first += BATCH * GROUP_SIZE) {
        uint4 data[BATCH];
        u32 part[BATCH], start[BATCH];
        bool wanted[BATCH];
        find_parts(part, first, shares, p.parts);
        EACH(i, 0, BATCH, BATCH) {
            share s = shares[part[i]];
            start[i] = s.head + 16 * (first + i * GROUP_SIZE - s.first);
            wanted[i] = start[i] + 16 <= b.rows * s.width;
            if (wanted[i]) data[i] = READ_ONLY((GLOBAL const uint4 *)(s.from + start[i]));
        }
        EACH(i, 0, BATCH, BATCH) {
            if (wanted[i]) scatter(word, tile, data[i], start[i], 0xffff, shares[part[i]], p);
        }
    }
}

// Reads the vector before each share's whole ones, and that after. The last work items have the fewest of those, so this starts with them.
INLINE void read_ends(const u32 word, LOCAL u8 *tile, LOCAL const share *shares, const join_params p, box b) {
#pragma unroll 1
    for (u32 number = GROUP_SIZE - 1 - ITEM; number < 2 * p.parts; number += GROUP_SIZE) {
        share s = shares[number / 2];
        int bytes = b.rows * s.width, head = s.head;
        int start = number % 2 ? head + (max(bytes - head, 0) & -16) : head - 16;
        if (min(start + 16, bytes) <= max(start, 0)) continue;
        u32 inside = (1u << min(bytes - start, 16)) - (1u << max(-start, 0));
        scatter(word, tile, READ_ONLY((GLOBAL const uint4 *)(s.from + start)), start, inside, s, p);
    }
}

INLINE void write_tile(const u32 word, GLOBAL u8 *dst, LOCAL const u8 *tile, const join_params p, box b) {
    // Rows with nothing between them are written as one.
    u32 rows = p.pitch == b.bytes ? 1 : b.rows;
    int bytes = p.pitch == b.bytes ? b.rows * b.bytes : b.bytes;
    u32 vectors = (bytes + 30) / 16, magic = reciprocal(vectors);
    for (u32 number = ITEM; number < rows * vectors; number += GROUP_SIZE) {
        u32 r = divide(number, magic);
        u32 place = (b.dst & 15) + r * p.local_pitch;
        GLOBAL u8 *row = dst + b.dst + r * p.pitch;
        int start = 16 * (number - r * vectors) - (place & 15);
        if (start >= 0 && start + 16 <= bytes) {
            LOCAL const u32 *at = (LOCAL const u32 *)(tile + skewed(place + start, p));
            u32 quarters[4] = {at[0], at[1], at[2], at[3]};
            *(GLOBAL uint4 *)(row + start) = vector_of(quarters);
            continue;
        }
#pragma unroll 1
        for (int at = max(start, 0); at < min(start + 16, bytes); at += word) copy_word(word, row + at, tile + skewed(place + at, p));
    }
}

INLINE void join(const u32 word, GLOBAL u8 *dst, GLOBAL const u8 *const *buffers, const join_params p, LOCAL uint4 *room) {
    LOCAL u8 *tile = (LOCAL u8 *)room;
    LOCAL source *sources = (LOCAL source *)(room + p.size / 16);
    LOCAL share *shares = (LOCAL share *)(sources + (p.parts + 7) / 8 * 8);
    box b = locate(p);
    list_sources(sources, buffers, p);
    BARRIER();
    for (u32 part = ITEM; part < p.parts; part += GROUP_SIZE) shares[part] = share_of(part, sources, b);
    BARRIER();
    read_vectors(word, tile, shares, p, b);
    read_ends(word, tile, shares, p, b);
    BARRIER();
    write_tile(word, dst, tile, p, b);
}

// With registers for two of the largest groups, the compiler keeps a whole batch in flight.
#define BOUNDS 512, 2
#define PARAMETER(name) GLOBAL const u8 *name
#define NAME(name) name
#define JOIN(word)                                                                                                     \
    ENTRY(BOUNDS) void join##word(GLOBAL u8 *dst, EACH_BUFFER(PARAMETER), const join_params p LOCAL_PARAMETER(room)) { \
        LOCAL_DECLARATION(room);                                                                                       \
        GLOBAL const u8 *buffers[PARTS] = {EACH_BUFFER(NAME)};                                                         \
        join(word, dst, buffers, p, room);                                                                             \
    }

JOIN(1)
JOIN(2)
JOIN(4)
