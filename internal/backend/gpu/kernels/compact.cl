// Compaction. The host defines WORD, a type as wide as an element; EACH, the flags that an item looks at; and COUNTING, if the elements are their indices.
// The mask is cut into spans, one for each group. count_flags and sum_counts tell each group where its elements go.

#define TILE (EACH * ITEMS)

// flags_at returns a bit for each of EACH bytes from some index on that is before the end and is set.
INLINE u32 flags_at(GLOBAL const u8 *mask, u32 at, u32 end, bool aligned) {
    u32 flags = 0;
    if (EACH == 16 && aligned && at + EACH <= end) {
        uint4 vector = *(GLOBAL const uint4 *)(mask + at);
        u32 words[4] = {vector.x, vector.y, vector.z, vector.w};
        UNROLL
        for (int i = 0; i < 4; i++) {
            // The product gathers the high bits of the four bytes.
            u32 high = (((words[i] & 0x7f7f7f7f) + 0x7f7f7f7f) | words[i]) & 0x80808080;
            flags |= high * 0x00204081 >> 28 << 4 * i;
        }
        return flags;
    }
    for (u32 i = 0; i < EACH && at + i < end; i++) flags |= (u32)(mask[at + i] != 0) << i;
    return flags;
}

ENTRY(ITEMS) void count_flags(ARRAY(counts), ARRAY(mask), u32 length, u32 span) {
    SHARED u32 words[PREFIX_WORDS];
    u32 end = min(GROUP * span + span, length), count = 0, total;
    for (u32 at = GROUP * span + ITEM * EACH; at < end; at += TILE) {
        count += COUNT_ONES(flags_at(ELEMENTS(u8, mask), at, end, mask_offset % 16 == 0));
    }
    prefix(count, &total, words);
    if (ITEM == 0) ELEMENTS(u32, counts)[GROUP] = total;
}

// A group lists the places of a tile's flags in local memory, so that neighbouring items then write neighbouring elements.
ENTRY(ITEMS) void compact(ARRAY(dst), ARRAY(src), ARRAY(mask), ARRAY(counts), u32 length, u32 span, u32 skip, u32 room) {
    SHARED u32 words[PREFIX_WORDS];
    SHARED u16 places[TILE];
    u32 end = min(GROUP * span + span, length), done = GROUP > 0 ? ELEMENTS(u32, counts)[GROUP - 1] : 0, last = ELEMENTS(u32, counts)[GROUP];
    if (last == done || last <= skip || done >= skip + room) end = 0;
    for (u32 start = GROUP * span; start < end; start += TILE) {
        u32 flags = flags_at(ELEMENTS(u8, mask), start + ITEM * EACH, end, mask_offset % 16 == 0), found;
        u32 rank = prefix(COUNT_ONES(flags), &found, words);
        UNROLL
        for (int i = 0; i < EACH; i++) {
            if (flags >> i & 1) places[rank++] = ITEM * EACH + i;
        }
        BARRIER();
        for (u32 i = ITEM; i < found; i += 4 * ITEMS) {
            WORD x[4];
            UNROLL
            for (int k = 0; k < 4; k++) {
                u32 place = start + places[min(i + k * ITEMS, found - 1)];
#ifdef COUNTING
                x[k] = src_offset / 8 + place;
#else
                x[k] = ELEMENTS(WORD, src)[place];
#endif
            }
            UNROLL
            for (int k = 0; k < 4; k++) {
                u32 to = done + i + k * ITEMS - skip; // wraps for those that are passed over
                if (i + k * ITEMS < found && to < room) ELEMENTS(WORD, dst)[to] = x[k];
            }
        }
        done += found;
    }
}
