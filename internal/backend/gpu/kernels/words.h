// What the kernels that move words through local memory share.

// Runs the statement that follows for i from first to count, where count is at most most.
#define EACH(i, first, count, most) _Pragma("unroll") for (u32 i = first; i < most; i++) if (i >= (count)) break; else

// magic is 2^31 / the divisor, rounded up. Exact while n times the divisor is under 2^31.
INLINE u32 divide(u32 n, u32 magic) { return MUL_HIGH(2 * n, magic); }

INLINE void copy_word(const u32 word, GLOBAL u8 *to, LOCAL const u8 *from) {
    if (word == 1) *to = *from;
    if (word == 2) *(GLOBAL u16 *)to = *(LOCAL const u16 *)from;
    if (word == 4) *(GLOBAL u32 *)to = *(LOCAL const u32 *)from;
    if (word == 8) *(GLOBAL u64 *)to = *(LOCAL const u64 *)from;
    if (word == 16) *(GLOBAL uint4 *)to = *(LOCAL const uint4 *)from;
}
