// Stands in for the warp's functions from before Volta, among the threads that are running together.
// They are renamed, since some compilers still declare them and then reject their instructions.
#if __CUDA_ARCH__ >= 700
#define __shfl gpuarr_shfl
#define __shfl_up gpuarr_shfl_up
#define __shfl_down gpuarr_shfl_down
#define __shfl_xor gpuarr_shfl_xor
#define __ballot(p) __ballot_sync(__activemask(), p)
#define __any(p) __any_sync(__activemask(), p)
#define __all(p) __all_sync(__activemask(), p)
template <class T> T __shfl(T v, int lane, int width = 32) { return __shfl_sync(__activemask(), v, lane, width); }
template <class T> T __shfl_up(T v, unsigned by, int width = 32) { return __shfl_up_sync(__activemask(), v, by, width); }
template <class T> T __shfl_down(T v, unsigned by, int width = 32) { return __shfl_down_sync(__activemask(), v, by, width); }
template <class T> T __shfl_xor(T v, int mask, int width = 32) { return __shfl_xor_sync(__activemask(), v, mask, width); }
#endif
