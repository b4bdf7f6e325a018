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

INLINE uint4 vector_of(const u32 *quarters) {
    uint4 v;
    v.x = quarters[0], v.y = quarters[1], v.z = quarters[2], v.w = quarters[3];
    return v;
}

#if !defined(__OPENCL_VERSION__) && __CUDA_ARCH__ >= 800
#define ASYNC_LOADS

// Starts to copy an aligned vector, and has the cache fetch the rest of its line.
// A cache policy would gain little, and CUDA 13 can compile it to an illegal instruction.
INLINE void start_load(LOCAL uint4 *to, GLOBAL const u8 *from) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(to)), "l"(from));
}

// Waits for the loads that this work item has started.
INLINE void finish_loads() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#endif
