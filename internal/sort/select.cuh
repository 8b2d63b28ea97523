// Cuts each tile of a row down to its k first keys, by a radix selection on keys held in registers.
// The survivors keep their order, so ties go to the lower index however often this is repeated.

static_assert(ITEMS <= 32 && ITEMS * sizeof(Key) % 16 == 0, "a thread's keys fill whole packs, and fit in a mask");
static_assert(THREADS * ITEMS < 1 << 16, "two counts of a tile share a word");

// Keys that are out of the running are counted in a spare bin for each lane, which is cheaper than a branch.
constexpr int BINS = RADIX + LANES;

constexpr int PACKED = 16 / sizeof(Key);
struct alignas(16) Pack { Key keys[PACKED]; };

// The keys with one digit: how many there are, and how many have a lower one.
struct Bucket { unsigned digit, before, size; };

// The first warp finds the bucket that holds the last wanted key.
__device__ __forceinline__ void find_bucket(const unsigned* counts, unsigned wanted, Bucket& found) {
  constexpr int SHARE = RADIX / LANES;
  unsigned sizes[SHARE], total = 0;
  UNROLL for (int i = 0; i < SHARE; i++) total += sizes[i] = counts[threadIdx.x * SHARE + i];
  unsigned before = sum_through_lane(total) - total;
  UNROLL for (int i = 0; i < SHARE; i++) {
    if (before < wanted && wanted <= before + sizes[i]) found = {threadIdx.x * SHARE + i, before, sizes[i]};
    before += sizes[i];
  }
}

// A row of length keys becomes a row of survivors values, with their labels in indices. Without
// labels, those are their positions.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    sort_select(const Key* __restrict__ source, const Int* __restrict__ labels, Key* __restrict__ values,
                Int* __restrict__ indices, Int length, Int tiles, Int k, Int survivors, Codec codec) {
  alignas(16) __shared__ unsigned counts[DIGITS * BINS];
  __shared__ unsigned totals[THREADS / LANES];
  __shared__ Bucket found;

  const Int row = blockIdx.x / unsigned(tiles), tile = blockIdx.x % unsigned(tiles), capacity = blockDim.x * ITEMS;
  const Int column = tile * capacity + threadIdx.x * ITEMS, from = row * length + column;
  const int size = int(lesser(length - tile * capacity, capacity)), mine = size - int(threadIdx.x) * ITEMS;
  source += from;

  // Padding has the last key and comes last, so it is never wanted.
  Word keys[ITEMS];
  if (mine >= ITEMS && reinterpret_cast<Bits>(source) % sizeof(Pack) == 0) {
    UNROLL for (int p = 0; p < ITEMS / PACKED; p++) {
      const Pack pack = reinterpret_cast<const Pack*>(source)[p];
      UNROLL for (int i = 0; i < PACKED; i++) keys[p * PACKED + i] = codec.encode(pack.keys[i]);
    }
  } else {
    UNROLL for (int i = 0; i < ITEMS; i++) keys[i] = i < mine ? source[i] : 0;
    UNROLL for (int i = 0; i < ITEMS; i++) keys[i] = i < mine ? codec.encode(keys[i]) : LAST_KEY;
  }
  for (unsigned i = threadIdx.x; i < DIGITS * BINS; i += blockDim.x) counts[i] = 0;
  __syncthreads();

  // All keys below low survive, and so do the first wanted of the 2^shift values from low on.
  Word low = 0;
  unsigned wanted = lesser(int(k), size);
  int shift = 8 * (DIGITS - 1);
  for (unsigned* round = counts;; round += BINS, shift -= 8) {
    UNROLL for (int i = 0; i < ITEMS; i++) {
      atomicAdd(round + unsigned(lesser<Word>((keys[i] - low) >> shift, RADIX + threadIdx.x % LANES)), 1u);
    }
    __syncthreads();
    if (threadIdx.x < LANES) find_bucket(round, wanted, found);
    __syncthreads();
    low += Word(found.digit) << shift;
    wanted -= found.before;
    if (found.size == wanted || shift == 0) break;
  }

  const Word high = low + ((Word(1) << shift) - 1);
  unsigned sure = 0, tied = 0;
  UNROLL for (int i = 0; i < ITEMS; i++) {
    if (keys[i] < low) sure |= 1u << i;
    if (keys[i] <= high) tied |= 1u << i;
  }
  tied &= ~sure;
  const unsigned before = sum_before_thread(unsigned(__popc(sure) | __popc(tied) << 16), totals);
  unsigned ties_taken = lesser(before >> 16, wanted);
  Int to = row * survivors + tile * k + (before & 0xffff) + ties_taken;
  for (; tied && ties_taken < wanted; ties_taken++, tied &= tied - 1) sure |= tied & -tied;
  for (; sure; sure &= sure - 1, to++) {
    const int i = __ffs(sure) - 1;
    values[to] = source[i];
    indices[to] = labels ? labels[from + i] : column + i;
  }
}
