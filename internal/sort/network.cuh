// Sorts rows that fit in shared memory, several to a block, with a bitonic network.
//
// Rows are padded to a power of two. A thread takes a group of 16 items into registers, so that one
// trip through shared memory serves four stages. Each merge starts by comparing mirror images,
// which lets every comparison point the same way. Positions break ties, so the sort is stable.

constexpr int GROUP_BITS = 4, GROUP = 1 << GROUP_BITS;

// An Item is a key and, if INDEXED, its position in the row.
template <int KeyBytes, bool Indexed> struct ItemOf {
  Word key;
  __device__ static ItemOf make(Word key, unsigned) { return {key}; }
  __device__ unsigned position() const { return 0; }
};
template <int KeyBytes> struct ItemOf<KeyBytes, true> {
  Word key;  // above the position
  __device__ static ItemOf make(Word key, unsigned position) { return {key << 16 | position}; }
  __device__ unsigned position() const { return key & 0xffff; }
};
template <> struct ItemOf<4, true> {
  Bits key;  // above the position
  __device__ static ItemOf make(Bits key, unsigned position) { return {key << 32 | position}; }
  __device__ unsigned position() const { return unsigned(key); }
};
template <> struct alignas(16) ItemOf<8, true> {
  Bits key;
  unsigned at;
  __device__ static ItemOf make(Bits key, unsigned position) { return {key, position}; }
  __device__ unsigned position() const { return at; }
};
typedef ItemOf<DIGITS, INDEXED> Item;

template <class T> __device__ __forceinline__ void swap_if(bool swap, T& a, T& b) {
  const T first = swap ? b : a;
  b = swap ? a : b;
  a = first;
}

template <class T> __device__ __forceinline__ void order_keys(T& low, T& high) { swap_if(high < low, low, high); }

#ifdef __CUDA_ARCH__
// The compiler would make that a minimum and a maximum, and compare 64 bits once for each.
__device__ __forceinline__ void order_keys(Bits& low, Bits& high) {
  asm("{ .reg .pred p; .reg .b32 al, ah, bl, bh, l, h; setp.lt.u64 p, %3, %2; mov.b64 {al, ah}, %2; mov.b64 {bl, bh}, %3;"
      "  selp.b32 l, bl, al, p; selp.b32 h, bh, ah, p; mov.b64 %0, {l, h};"
      "  selp.b32 l, al, bl, p; selp.b32 h, ah, bh, p; mov.b64 %1, {l, h}; }"
      : "=l"(low), "=l"(high) : "l"(low), "l"(high));
}
#endif

template <class T> __device__ __forceinline__ void order(T& low, T& high) { order_keys(low.key, high.key); }

__device__ __forceinline__ void order(ItemOf<8, true>& low, ItemOf<8, true>& high) {
  const bool swap = (high.key < low.key) | ((high.key == low.key) & (high.at < low.at));
  swap_if(swap, low.key, high.key);
  swap_if(swap, low.at, high.at);
}

// One spare item after each group keeps a warp's accesses in different banks.
__device__ __forceinline__ unsigned padded(unsigned slot) { return slot + slot / GROUP; }

// Orders the pairs of a group that differ in one bit or, if mirrored, in all the lower ones too.
__device__ __forceinline__ void stage(Item (&items)[GROUP], int bit, bool mirrored) {
  UNROLL for (int i = 0; i < GROUP; i++) {
    if (i >> bit & 1) continue;
    const int j = i ^ (mirrored ? (2 << bit) - 1 : 1 << bit);
    order(items[i], items[j]);
  }
}

// A block has a thread for each group, or one for all.
template <class Work> __device__ __forceinline__ void for_groups(unsigned groups, Work work) {
  if (THREADS > 1) {
    work(threadIdx.x);
  } else {
    for (unsigned group = 0; group < groups; group++) work(group);
  }
}

// Calls work on each group of items that lie 2^shift slots apart. If mirrored, a group's upper
// half is the mirror image of its lower half.
template <class Work>
__device__ __forceinline__ void trip(Item* tile, unsigned groups, int shift, bool mirrored, Work work) {
  for_groups(groups, [&](unsigned group) {
    const unsigned below = (1u << shift) - 1, first = (group & ~below) << GROUP_BITS | (group & below);
    // The padding of a slot is the sum of that of its bits.
    Item *places[GROUP], items[GROUP];
    places[0] = tile + padded(first);
    places[GROUP / 2] = tile + padded((mirrored ? first ^ below : first) | GROUP / 2 << shift);
    UNROLL for (int i = 0; i < GROUP; i++) {
      if (i % (GROUP / 2)) places[i] = places[i & (i - 1)] + padded((i & -i) << shift);
      items[i] = *places[i];
    }
    work(items);
    UNROLL for (int i = 0; i < GROUP; i++) *places[i] = items[i];
  });
  __syncthreads();
}

// Runs the stages of a group's bits from top down to 0.
__device__ __forceinline__ void merge(Item (&items)[GROUP], int top, bool mirrored) {
  UNROLL for (int bit = top; bit >= 0; bit--) stage(items, bit, mirrored && bit == top);
}

// Sorts each run of 2^row_bits slots.
__device__ __forceinline__ void sort_tile(Item* tile, unsigned groups, int row_bits) {
  trip(tile, groups, 0, false, [&](Item (&items)[GROUP]) {
    UNROLL for (int top = 0; top < GROUP_BITS && top < row_bits; top++) merge(items, top, true);
  });
  const auto merge_trip = [&](int shift, int top, bool mirrored) {
    trip(tile, groups, shift, mirrored, [=](Item (&items)[GROUP]) { merge(items, top, mirrored); });
  };
  for (int shift = 1; shift + GROUP_BITS <= row_bits; shift++) {
    merge_trip(shift, GROUP_BITS - 1, true);
    int left = shift;
    for (; left >= GROUP_BITS; left -= GROUP_BITS) merge_trip(left - GROUP_BITS, GROUP_BITS - 1, false);
    UNROLL for (int bits = 1; bits < GROUP_BITS; bits++) if (bits == left) merge_trip(0, bits - 1, false);
  }
}

// Writes the first kept items of each sorted row to values and, if INDEXED, their labels to indices.
// Without labels, those are their positions, and values may be left out.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    sort_network(const Key* __restrict__ source, const Int* __restrict__ labels, Key* __restrict__ values,
                 Int* __restrict__ indices, Int rows, Int length, Int kept, Int bits, Int group_count, Codec codec) {
  extern __shared__ Item tile[];
  const unsigned groups = unsigned(group_count), row_bits = unsigned(bits), in_row = (1u << row_bits) - 1;
  const Int tile_rows = groups * GROUP >> row_bits, first_row = blockIdx.x * tile_rows;
  const unsigned row_count = unsigned(lesser(rows - first_row, tile_rows)), columns = unsigned(length);
  source = advanced(source, first_row * length);

  for_groups(groups, [&](unsigned group) {
    Word loaded[GROUP];
    UNROLL for (int i = 0; i < GROUP; i++) {
      // Padding reads some element too, which saves a branch.
      const unsigned slot = group + i * groups;
      loaded[i] = source[lesser((slot >> row_bits) * columns + (slot & in_row), row_count * columns - 1)];
    }
    UNROLL for (int i = 0; i < GROUP; i++) {
      const unsigned column = (group + i * groups) & in_row;
      const Word key = codec.encode(loaded[i]) | (column < columns ? 0 : LAST_KEY);
      tile[padded(group) + i * padded(groups)] = Item::make(key, column);
    }
  });
  __syncthreads();
  sort_tile(tile, groups, row_bits);

  const auto for_kept = [&](auto write) {
    for (unsigned slot = threadIdx.x; slot < row_count << row_bits; slot += blockDim.x) {
      const unsigned row = slot >> row_bits, column = slot & in_row;
      if (column < unsigned(kept)) write(tile[padded(slot)], row * columns, row * unsigned(kept) + column);
    }
  };
  if (INDEXED) indices = advanced(indices, first_row * kept);
  if (INDEXED && !values) {
    for_kept([&](Item item, unsigned, unsigned to) { indices[to] = item.position(); });
    return;
  }
  values = advanced(values, first_row * kept);
  for_kept([&](Item item, unsigned row_start, unsigned to) {
    const unsigned from = row_start + item.position();
    values[to] = INDEXED ? source[from] : Key(codec.decode(Word(item.key)));
    if (INDEXED) indices[to] = labels ? labels[first_row * length + from] : item.position();
  });
}
