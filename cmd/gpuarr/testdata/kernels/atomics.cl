// Every item adds one to a global cell and to its group's cell; then the group's first swaps both.
// T is the type, S its letter, and FROM converts a number to it.

#define PASTE(a, b, c) a##b##c
#define NAME(verb, letter, space) PASTE(verb, letter, space)

KERNEL void atomics(GLOBAL_MEM T *cells) {
  LOCAL_MEM T own[2] __attribute__((aligned(8)));
  if (LID_0 == 0) own[0] = own[1] = FROM(0);
  local_barrier();
  NAME(atom_add_, S, g)(&cells[1], FROM(1));
  NAME(atom_add_, S, l)(&own[1], FROM(1));
  local_barrier();
  if (LID_0 == 0) {
    NAME(atom_add_, S, g)(&cells[2], NAME(atom_xchg_, S, l)(&own[1], FROM(5)));
    NAME(atom_xchg_, S, g)(&cells[3], own[1]);
  }
}
