// What every generated kernel uses.
// When: gonda
// When: follow_predecessor at_most Divisor

namespace gonda {

// A generated kernel may be started while the one before it still runs. This waits for that one,
// and lets the next be started in turn.
__device__ __forceinline__ void follow_predecessor() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

template <class T> __device__ __forceinline__ T at_most(T x, T limit) { return x < limit ? x : limit; }

__device__ __forceinline__ unsigned high_product(unsigned x, unsigned y) { return __umulhi(x, y); }
__device__ __forceinline__ unsigned long long high_product(unsigned long long x, unsigned long long y) {
  return __umul64hi(x, y);
}

// Divides numbers whose top bit is clear, by a multiplication and a shift that the host worked out.
template <class U>
struct Divisor {
  U by, magic, shift;

  // Returns the remainder, and leaves the quotient in n.
  __device__ __forceinline__ U peel(U& n) const {
    const U quotient = (high_product(n, magic) + n) >> shift, remainder = n - quotient * by;
    n = quotient;
    return remainder;
  }
};

}  // namespace gonda
