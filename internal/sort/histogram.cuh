// Counts the values of every digit of each row's keys, in one pass. A block takes one chunk of a row.
// histograms is [rows][DIGITS][RADIX], and starts at zero.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    sort_histogram(const Key* __restrict__ source, Count* histograms, Int length, Int chunk, Int chunks, Codec codec) {
  __shared__ unsigned counts[DIGITS * RADIX];
  for (int i = threadIdx.x; i < DIGITS * RADIX; i += THREADS) counts[i] = 0;
  __syncthreads();

  const Int row = blockIdx.x / unsigned(chunks), start = blockIdx.x % unsigned(chunks) * chunk;
  source += row * length + start + threadIdx.x;
  const auto count = [&](Word bits) {
    const Word key = codec.encode(bits);
    UNROLL for (int place = 0; place < DIGITS; place++) atomicAdd(&counts[place * RADIX + digit_of(key, place)], 1u);
  };
  int left = int(lesser(chunk, length - start)) - int(threadIdx.x);
  for (; left > (ITEMS - 1) * THREADS; left -= ITEMS * THREADS, source += ITEMS * THREADS) {
    Word bits[ITEMS];
    UNROLL for (int i = 0; i < ITEMS; i++) bits[i] = source[i * THREADS];
    UNROLL for (int i = 0; i < ITEMS; i++) count(bits[i]);
  }
  for (int i = 0; i < left; i += THREADS) count(source[i]);
  __syncthreads();

  for (int i = threadIdx.x; i < DIGITS * RADIX; i += THREADS) {
    if (counts[i]) atomicAdd(&histograms[row * (DIGITS * RADIX) + i], Count(counts[i]));
  }
}
