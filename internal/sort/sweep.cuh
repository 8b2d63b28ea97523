// One stable pass of a radix sort over every row, which reads and writes each key once.
//
// A block takes a tile. It counts the tile's digits and publishes the counts; orders the tile by
// digit in shared memory; adds up what earlier tiles published, to learn where its keys belong
// (decoupled look-back); and writes each digit's keys as one run.

constexpr int WARPS = THREADS / LANES, TILE = THREADS * ITEMS;
// Each of the first OWNERS threads keeps the books of OWNED digits.
constexpr int OWNERS = THREADS < RADIX ? THREADS : RADIX, OWNED = RADIX / OWNERS;

// A status is 0 until its tile publishes it: first the tile's COUNT of a digit, later the position
// in the row at which those keys END. Flag and number share a word, so they need no fence.
constexpr Count END = Count(1) << (8 * sizeof(Count) - 1), COUNT = END >> 1, NUMBER = COUNT - 1;

// Returns the lanes of the warp whose digits agree with this one's in a bit.
__device__ __forceinline__ unsigned lanes_agreeing(unsigned digit, unsigned bit) {
#ifdef __CUDA_ARCH__
  // The multiply-add is a NOT that stays off the busy logic pipe, as long as the compiler cannot see the -1.
  unsigned lanes;
  asm volatile(
      "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
      "  vote.sync.ballot.b32 %0, p, 0xffffffff; @!p mad.lo.s32 %0, %0, %3, %3; }"
      : "=r"(lanes) : "r"(digit), "r"(bit), "r"(-gridDim.y));
  return lanes;
#else
  return __ballot_sync(ALL_LANES, digit & bit) ^ (digit & bit ? 0 : ALL_LANES);
#endif
}

__device__ __forceinline__ unsigned in_all(unsigned a, unsigned b, unsigned c) {
#ifdef __CUDA_ARCH__
  // The compiler would take two instructions.
  asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
  return a;
#else
  return a & b & c;
#endif
}

// Hands each lane the next free slot of its digit, in the order of the lanes.
__device__ __forceinline__ unsigned claim_slot(unsigned* next_slots, unsigned digit) {
  if (LANES == 1) return next_slots[digit]++;
  unsigned peers = ALL_LANES;
  UNROLL for (unsigned bit = 1; bit < RADIX; bit *= 4) {
    const unsigned lower = lanes_agreeing(digit, bit);
    peers = in_all(peers, lower, lanes_agreeing(digit, 2 * bit));
  }
  const unsigned through_me = ALL_LANES >> (31 - threadIdx.x % LANES);
  const unsigned next = next_slots[digit] + __popc(peers & through_me);
  __syncwarp();
  if (peers <= through_me) next_slots[digit] = next;
  __syncwarp();
  return next - 1;
}

// Returns where the keys that precede a status end. It reads WINDOW tiles back at a time.
__device__ __forceinline__ Count look_back(const volatile Count* status) {
  for (Count sum = 0;; status -= WINDOW * RADIX) {
    Count seen[WINDOW];
    UNROLL for (int i = 0; i < WINDOW; i++) seen[i] = status[-(i + 1) * RADIX];
    UNROLL for (int i = 0; i < WINDOW; i++) {
      while (!seen[i]) seen[i] = status[-(i + 1) * RADIX];
      sum += seen[i] & NUMBER;
      if (seen[i] & END) return sum;
    }
  }
}

// Calls visit(i) for each i below ITEMS with i * step < limit, testing none in a whole tile.
template <class Visit> __device__ __forceinline__ void for_items(bool whole, int step, int limit, Visit visit) {
  if (whole) {
    UNROLL for (int i = 0; i < ITEMS; i++) visit(i);
  } else {
    UNROLL for (int i = 0; i < ITEMS; i++) if (i * step < limit) visit(i);
  }
}

// The first pass encodes the keys and numbers them. The last decodes them or, if INDEXED, writes
// only their positions, as Int. statuses is [tiles of all rows][RADIX], after WINDOW readable rows.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    sort_sweep(const Key* __restrict__ keys_in, Key* __restrict__ keys_out, const Count* __restrict__ positions_in,
               Count* __restrict__ positions_out, const Count* histograms, Count* statuses, unsigned* tickets,
               Int length, Int tiles, Int pass, Codec codec) {
  __shared__ Key staged_keys[TILE];
  __shared__ Count staged_positions[INDEXED ? TILE : 1];
  __shared__ unsigned slots[WARPS][RADIX], ticket;
  // The totals are read 16 bytes at a time, which must take in no neighbour that is being written.
  __shared__ __align__(16) unsigned tile_totals[WARPS];
  __shared__ __align__(16) Count row_totals[WARPS];
  // A staged key's slot plus its digit's displacement is its position in the row.
  __shared__ Count displacements[RADIX];

  const int thread = threadIdx.x, warp = threadIdx.x / LANES, lane = threadIdx.x % LANES, place = int(pass);
  // Tickets make sure that the tiles that a block waits for have started.
  if (thread == 0) ticket = atomicAdd(tickets + place, 1u);
  UNROLL for (int i = 0; i < RADIX / LANES; i++) slots[warp][i * LANES + lane] = 0;
  __syncthreads();

  const unsigned row = ticket / unsigned(tiles), tile = ticket % unsigned(tiles);
  const Int row_start = row * length, tile_start = Int(tile) * TILE;
  const int size = int(lesser(length - tile_start, Int(TILE))), first = warp * (LANES * ITEMS) + lane;
  const bool whole = size == TILE;

  // Padding has the last digit and comes last, so it takes the slots from size on.
  Word keys[ITEMS];
  keys_in += row_start + tile_start + first;
  if (!whole) {
    UNROLL for (int i = 0; i < ITEMS; i++) keys[i] = LAST_KEY;
  }
  for_items(whole, LANES, size - first, [&](int i) { keys[i] = keys_in[i * LANES]; });
  if (place == 0) for_items(whole, LANES, size - first, [&](int i) { keys[i] = codec.encode(keys[i]); });
  UNROLL for (int i = 0; i < ITEMS; i++) atomicAdd(&slots[warp][digit_of(keys[i], place)], 1u);

  Count positions[ITEMS];
  if (INDEXED) {
    UNROLL for (int i = 0; i < ITEMS; i++) positions[i] = Count(tile_start) + first + i * LANES;
    if (place > 0) {
      positions_in += row_start + tile_start + first;
      for_items(whole, LANES, size - first, [&](int i) { positions[i] = positions_in[i * LANES]; });
    }
  }
  __syncthreads();

  const bool owner = thread < OWNERS;
  const int owned = thread * OWNED;
  volatile Count* const status = statuses + Int(ticket) * RADIX + owned;
  unsigned counts[OWNED] = {}, owned_count = 0;
  if (owner) {
    UNROLL for (int d = 0; d < OWNED; d++) {
      UNROLL for (int w = 0; w < WARPS; w++) counts[d] += slots[w][owned + d];
      if (tile > 0) status[d] = COUNT | counts[d];
      owned_count += counts[d];
    }
  }
  if (tile == 0) {
    // A row's first tile starts each digit where the row's histogram says.
    histograms += (Int(row) * DIGITS + place) * RADIX + owned;
    Count total = 0;
    UNROLL for (int d = 0; d < OWNED; d++) total += owner ? histograms[d] : 0;
    Count start = sum_before_thread(total, row_totals);
    UNROLL for (int d = 0; d < OWNED && owner; d++) {
      displacements[owned + d] = start;
      status[d] = END | (start + counts[d]);
      start += histograms[d];
    }
  }
  const unsigned owned_slot = sum_before_thread(owned_count, tile_totals);
  if (owner) {
    unsigned slot = owned_slot;
    UNROLL for (int d = 0; d < OWNED; d++) {
      UNROLL for (int w = 0; w < WARPS; w++) {
        const unsigned count = slots[w][owned + d];
        slots[w][owned + d] = slot;
        slot += count;
      }
    }
  }
  __syncthreads();

  UNROLL for (int i = 0; i < ITEMS; i++) {
    const unsigned slot = claim_slot(slots[warp], digit_of(keys[i], place, 1));
    staged_keys[slot] = Key(keys[i]);
    if (INDEXED) staged_positions[slot] = positions[i];
  }

  if (owner) {
    unsigned slot = owned_slot;
    UNROLL for (int d = 0; d < OWNED; d++) {
      const Count start = tile > 0 ? look_back(status + d) : displacements[owned + d];
      status[d] = END | (start + counts[d]);
      displacements[owned + d] = start - slot;
      slot += counts[d];
    }
  }
  __syncthreads();

  const auto for_staged = [&](auto write) {
    for_items(whole, THREADS, size - thread, [&](int i) {
      const unsigned slot = thread + i * THREADS;
      const Word key = staged_keys[slot];
      write(slot, key, displacements[digit_of(key, place)] + slot);
    });
  };
  if (INDEXED && place == DIGITS - 1) {
    Int* const indices = advanced(reinterpret_cast<Int*>(positions_out), row_start);
    for_staged([&](unsigned slot, Word, Count to) { indices[to] = staged_positions[slot]; });
    return;
  }
  Key* const row_keys = advanced(keys_out, row_start);
  if (place == DIGITS - 1) {
    for_staged([&](unsigned, Word key, Count to) { row_keys[to] = Key(codec.decode(key)); });
    return;
  }
  Count* const row_positions = INDEXED ? advanced(positions_out, row_start) : nullptr;
  for_staged([&](unsigned slot, Word key, Count to) {
    row_keys[to] = Key(key);
    if (INDEXED) row_positions[to] = staged_positions[slot];
  });
}
