// Casts between numeric types, in integer arithmetic alone. That gives NumPy's
// bits on every device: with or without float16 and float64, whether or not it
// flushes subnormals, and whatever it would do to the payload of a NaN.

typedef struct {
    i64 dst, src, count;
    u32 to_kind, to_size; // NumPy's kind letter, and the bytes in one component
    u32 from_kind, from_size;
} cast_params;

INLINE u64 load(GLOBAL const u8 *p, u32 size) {
    return size == 1 ? *p : size == 2 ? *(GLOBAL const u16 *)p : size == 4 ? *(GLOBAL const u32 *)p : *(GLOBAL const u64 *)p;
}

INLINE void store(GLOBAL u8 *p, u32 size, u64 bits) {
    if (size == 1) *p = (u8)bits;
    if (size == 2) *(GLOBAL u16 *)p = (u16)bits;
    if (size == 4) *(GLOBAL u32 *)p = (u32)bits;
    if (size == 8) *(GLOBAL u64 *)p = bits;
}

INLINE int fraction_bits(u32 size) { return size == 2 ? 10 : size == 4 ? 23 : 52; }
INLINE int bias(u32 size) { return size == 2 ? 15 : size == 4 ? 127 : 1023; }
INLINE u64 infinity(u32 size) { return (u64)(2 * bias(size) + 1) << fraction_bits(size); }

// Returns the float nearest to significand * 2^exponent, ties to even.
INLINE u64 nearest(u32 size, u64 significand, int exponent) {
    if (significand == 0) return 0;
    int zeros = LEADING_ZEROS(significand);
    significand <<= zeros;
    int biased = exponent + 63 - zeros + bias(size);
    if (biased > 2 * bias(size)) return infinity(size);
    int dropped = 63 - fraction_bits(size) + max(1 - biased, 0);
    if (dropped > 64) return 0;
    u64 kept = dropped == 64 ? 0 : significand >> dropped, rest = significand << (64 - dropped);
    // The leading one adds one to the exponent field, as does a carry out of the fraction.
    u64 bits = ((u64)max(biased - 1, 0) << fraction_bits(size)) + kept;
    return bits + (rest > ((u64)1 << 63) - (kept & 1));
}

INLINE u64 float_to_float(u32 to, u32 from, u64 bits) {
    if (to == from) return bits;
    u64 sign = bits >> (8 * from - 1) << (8 * to - 1), one = (u64)1 << fraction_bits(from);
    u64 fraction = bits & (one - 1);
    int biased = (int)((bits & infinity(from)) >> fraction_bits(from));
    if (biased <= 2 * bias(from)) {
        return sign | nearest(to, biased ? one | fraction : fraction, max(biased, 1) - bias(from) - fraction_bits(from));
    }
    if (fraction == 0) return sign | infinity(to);
    // NumPy converts float16 in software, which keeps a NaN signalling; the processor quiets the others.
    u64 payload = fraction << (64 - fraction_bits(from)) >> (64 - fraction_bits(to));
    if (to != 2 && from != 2) payload |= (u64)1 << (fraction_bits(to) - 1);
    return sign | infinity(to) | (payload ? payload : 1);
}

// Drops a float's fraction. Where that does not fit, the result is as truncate in package expr says.
INLINE u64 float_to_integer(cast_params p, u64 bits) {
    int fraction = fraction_bits(p.from_size), biased = (int)((bits & infinity(p.from_size)) >> fraction);
    int exponent = biased - bias(p.from_size), room = p.to_size == 8 || (p.to_size == 4 && p.to_kind == 'u') ? 63 : 31;
    bool negative = bits >> (8 * p.from_size - 1), top_half = p.to_size == 8 && p.to_kind == 'u' && !negative;
    if (exponent < 0) return 0;
    if (exponent >= room + top_half || biased > 2 * bias(p.from_size)) return (u64)1 << room;
    u64 magnitude = (bits << (63 - fraction) | (u64)1 << 63) >> (63 - exponent);
    return negative ? 0 - magnitude : magnitude;
}

INLINE u64 convert(cast_params p, u64 bits) {
    bool from_float = p.from_kind == 'f' || p.from_kind == 'c', to_float = p.to_kind == 'f' || p.to_kind == 'c';
    if (p.to_kind == 'b') return (from_float ? bits << (65 - 8 * p.from_size) : bits) != 0;
    if (from_float) return to_float ? float_to_float(p.to_size, p.from_size, bits) : float_to_integer(p, bits);
    bool negative = p.from_kind == 'i' && bits >> (8 * p.from_size - 1);
    if (negative) bits |= ~(u64)0 << (8 * p.from_size - 1);
    if (p.from_kind == 'b') bits = bits != 0;
    if (!to_float) return bits;
    return (u64)negative << (8 * p.to_size - 1) | nearest(p.to_size, negative ? 0 - bits : bits, 0);
}

ENTRY(256) void cast(GLOBAL u8 *RESTRICT dst, GLOBAL const u8 *RESTRICT src, cast_params p) {
    i64 i = (i64)GROUP * GROUP_SIZE + ITEM;
    if (i >= p.count) return;
    src += p.src + i * p.from_size * (p.from_kind == 'c' ? 2 : 1);
    dst += p.dst + i * p.to_size * (p.to_kind == 'c' ? 2 : 1);
    u64 re = convert(p, load(src, p.from_size)), im = p.from_kind == 'c' ? convert(p, load(src + p.from_size, p.from_size)) : 0;
    store(dst, p.to_size, p.to_kind == 'b' ? re | im : re);
    if (p.to_kind == 'c') store(dst + p.to_size, p.to_size, im);
}
