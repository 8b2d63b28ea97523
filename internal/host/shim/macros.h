// The macros that NVRTC predefines, but for __CUDA_ARCH__. They follow the -D options.
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __inline_hint__
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __maxnreg__(n)
#define NULL 0
#define threadIdx (__gonda::__view().__thread_index)
#define blockIdx (__gonda::__view().__block_index)
#define blockDim (__gonda::__view().__block_size)
#define gridDim (__gonda::__view().__grid_size)
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __gonda_assert_failed(__FILE__, __LINE__, #__VA_ARGS__))
#endif
