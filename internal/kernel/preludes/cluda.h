// CLUDA's atomics, the same for both drivers. Each returns the old value. Its name
// ends with a letter for the type, and g for global memory or l for local.

#define GA_INTEGER_ATOMICS(suffix, space, type, word, bits)                                          \
  GA_INLINE type atom_add_##suffix(volatile space type *p, type v) {                                 \
    return (type)GA_ADD_##bits((volatile space word *)p, (word)v);                                   \
  }                                                                                                  \
  GA_INLINE type atom_xchg_##suffix(volatile space type *p, type v) {                                \
    return (type)GA_XCHG_##bits((volatile space word *)p, (word)v);                                  \
  }

#ifdef GA_ADD_FLOATING
#define GA_ADD_BODY(space, type, word, bits, TO_BITS, FROM_BITS) return GA_ADD_FLOATING((type *)p, v);
#else
// Comparing bits, not values, lets the loop end on a NaN.
#define GA_ADD_BODY(space, type, word, bits, TO_BITS, FROM_BITS)                                     \
  volatile space word *cell = (volatile space word *)p;                                              \
  word expected, seen = *cell;                                                                       \
  do {                                                                                               \
    expected = seen;                                                                                 \
    seen = GA_CAS_##bits(cell, expected, TO_BITS(FROM_BITS(expected) + v));                          \
  } while (seen != expected);                                                                        \
  return FROM_BITS(seen);
#endif

#define GA_FLOATING_ATOMICS(suffix, space, type, word, bits, TO_BITS, FROM_BITS)                     \
  GA_INLINE type atom_add_##suffix(volatile space type *p, type v) {                                 \
    GA_ADD_BODY(space, type, word, bits, TO_BITS, FROM_BITS)                                         \
  }                                                                                                  \
  GA_INLINE type atom_xchg_##suffix(volatile space type *p, type v) {                                \
    return FROM_BITS(GA_XCHG_##bits((volatile space word *)p, TO_BITS(v)));                          \
  }

// A half is changed within the aligned word that holds it, leaving its neighbour alone.
#define GA_HALF_ATOMIC(name, space, result)                                                          \
  GA_INLINE ga_half name(volatile space ga_half *p, ga_half v) {                                     \
    ga_uint upper = (ga_uint)((size_t)p & 2), shift = 8 * upper;                                     \
    volatile space ga_uint *cell = (volatile space ga_uint *)((volatile space char *)p - upper);     \
    ga_uint expected, seen = *cell;                                                                  \
    ga_half old;                                                                                     \
    do {                                                                                             \
      expected = seen;                                                                               \
      old.bits = (ga_ushort)(expected >> shift);                                                     \
      ga_half next = result;                                                                         \
      seen = GA_CAS_32(cell, expected, (expected & ~(0xffffu << shift)) | ((ga_uint)next.bits << shift)); \
    } while (seen != expected);                                                                      \
    return old;                                                                                      \
  }

#define GA_ATOMICS_32(s, space)                                                                      \
  GA_INTEGER_ATOMICS(i##s, space, ga_int, ga_uint, 32)                                               \
  GA_INTEGER_ATOMICS(I##s, space, ga_uint, ga_uint, 32)                                              \
  GA_FLOATING_ATOMICS(f##s, space, float, ga_uint, 32, GA_FLOAT_BITS, GA_BITS_FLOAT)                 \
  GA_HALF_ATOMIC(atom_add_e##s, space, ga_float2half(ga_half2float(old) + ga_half2float(v)))         \
  GA_HALF_ATOMIC(atom_xchg_e##s, space, v)

GA_ATOMICS_32(g, GLOBAL_MEM)
GA_ATOMICS_32(l, LOCAL_MEM_ARG)

#ifdef GA_HAS_ATOMICS_64
GA_INTEGER_ATOMICS(lg, GLOBAL_MEM, ga_long, ga_ulong, 64)
GA_INTEGER_ATOMICS(ll, LOCAL_MEM_ARG, ga_long, ga_ulong, 64)
GA_INTEGER_ATOMICS(Lg, GLOBAL_MEM, ga_ulong, ga_ulong, 64)
GA_INTEGER_ATOMICS(Ll, LOCAL_MEM_ARG, ga_ulong, ga_ulong, 64)
#ifdef GA_HAS_DOUBLE
GA_FLOATING_ATOMICS(dg, GLOBAL_MEM, double, ga_ulong, 64, GA_DOUBLE_BITS, GA_BITS_DOUBLE)
GA_FLOATING_ATOMICS(dl, LOCAL_MEM_ARG, double, ga_ulong, 64, GA_DOUBLE_BITS, GA_BITS_DOUBLE)
#endif
#endif
