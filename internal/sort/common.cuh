// What all the sorting kernels share. They sort unsigned keys, and a Codec maps each dtype to those.
// The Go side defines the types Key, Word (a Key in a register) and Count, and the constants
// INDEXED, LANES, THREADS, ITEMS, BLOCKS and WINDOW.

// On the CPU one thread may hold a whole tile, which is too much to unroll.
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

typedef long long Int;
typedef unsigned long long Bits;

constexpr int RADIX = 256, DIGITS = sizeof(Key);
constexpr Word LAST_KEY = Key(~Key(0)), TOP_BIT = LAST_KEY ^ (LAST_KEY >> 1);
constexpr unsigned ALL_LANES = ~0u;

template <class T> __device__ __forceinline__ T lesser(T a, T b) { return b < a ? b : a; }

// Returns p + offset, for a pointer to global memory. Left to itself, the compiler would redo the
// 64-bit sum at each subscript.
template <class T> __device__ __forceinline__ T* advanced(T* p, Int offset) {
  p += offset;
#ifdef __CUDA_ARCH__
  asm("" : "+l"(p));
  __builtin_assume(__isGlobal(p));
#endif
  return p;
}

// codec.go explains the fields.
struct Codec {
  Bits positive, negative, rotation, ceiling, alias, aliased, reversal;

  __device__ __forceinline__ Word encode(Word bits) const {
    Word key = (bits ^ Word(bits & TOP_BIT ? negative : positive)) - Word(rotation);
    key = lesser(key & LAST_KEY, Word(ceiling));
    return (key == Word(alias) ? Word(aliased) : key) ^ Word(reversal);
  }

  // Undoes an ascending codec that merges no keys.
  __device__ __forceinline__ Word decode(Word key) const {
    key += Word(rotation);
    return key ^ Word(key & TOP_BIT ? positive : negative);
  }
};

// Place 0 is the least significant. Each spelling from 0 to 3 gives the same digit, but the compiler
// cannot tell, and so spends no registers on keeping a digit from one use to the next.
__device__ __forceinline__ unsigned digit_of(Word key, int place, int spelling = 0) {
  const unsigned half = DIGITS > 4 && place >= 4 ? unsigned(Bits(key) >> 32) : unsigned(key);
  return __byte_perm(half, 0, (0x4440 + 0x10 * spelling) | (place & 3));
}

// Returns the sum of x over this lane and those before it.
template <class T> __device__ __forceinline__ T sum_through_lane(T x) {
  UNROLL for (unsigned distance = 1; distance < LANES; distance *= 2) {
    const T earlier = __shfl_up_sync(ALL_LANES, x, distance);
    if (threadIdx.x % LANES >= distance) x += earlier;
  }
  return x;
}

// Returns the sum of x over the block's earlier threads. totals is shared, and serves one call.
template <class T> __device__ __forceinline__ T sum_before_thread(T x, T (&totals)[THREADS / LANES]) {
  T sum = sum_through_lane(x);
  if (threadIdx.x % LANES == LANES - 1) totals[threadIdx.x / LANES] = sum;
  __syncthreads();
  UNROLL for (unsigned warp = 0; warp + 1 < THREADS / LANES; warp++) {
    if (warp < threadIdx.x / LANES) sum += totals[warp];
  }
  return sum - x;
}
