// Each kernel asserts what CUDA promises, and counts the threads that got to its end.
#define KERNEL(name) extern "C" __global__ void name(unsigned* finished)
#define FINISH atomicAdd(finished, 1)

const unsigned full = 0xffffffff;

unsigned rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
unsigned lanes_in_warp() { return min(32u, size() - rank() / 32 * 32); }
unsigned first_lanes(unsigned n) { return n == 32 ? full : (1u << n) - 1; }

template <class T> T reversed(T value) {
  __shared__ __align__(64) T slots[1024];
  alignas(32) static __shared__ char other[3];
  assert((size_t)slots % 64 == 0 && (size_t)other % 32 == 0);
  __syncthreads();
  slots[rank()] = value;
  __syncthreads();
  return slots[size() - 1 - rank()];
}

KERNEL(barriers) {
  const uint3 before = threadIdx;
  double kept = rank() * 0.5 + blockIdx.x;
  for (int round = 0; round < 3; round++) {
    assert(reversed(rank() + round + blockIdx.x) == size() - 1 - rank() + round + blockIdx.x);
    assert(reversed(kept) == (size() - 1 - rank()) * 0.5 + blockIdx.x);
  }
  assert(before.x == threadIdx.x && before.y == threadIdx.y && before.z == threadIdx.z);
  assert(__syncthreads_count(rank() % 3 == 0) == (size() + 2) / 3);
  assert(__syncthreads_or(rank() == size() - 1) && !__syncthreads_or(0));
  assert(__syncthreads_and(7) && !__syncthreads_and(rank()));
  FINISH;
}

// Threads leave before the first barrier and between barriers, in an order that differs from block to block.
KERNEL(early_returns) {
  FINISH;
  auto rounds = [](unsigned r) { return (r * 7 + blockIdx.x) % (blockIdx.x % 5 + 1); };
  for (unsigned round = 0; round < rounds(rank()); round++) {
    int staying = 0;
    unsigned neighbours = 0;
    for (unsigned r = 0; r < size(); r++) {
      staying += rounds(r) > round;
      if (r / 32 == rank() / 32 && rounds(r) > round) neighbours |= 1u << r % 32;
    }
    assert(__ballot_sync(full, 1) == neighbours);
    assert(__syncthreads_count(1) == staying);
  }
}

KERNEL(shuffles) {
  FINISH;
  if (lanes_in_warp() < 32) return;
  const int lane = rank() % 32, base = rank() - lane;
  for (int width = 1; width <= 32; width *= 2) {
    const int first = lane / width * width;
    for (int n : {0, 1, 5, 16, 31}) {
      assert(__shfl_sync(full, rank(), n, width) == base + first + n % width);
      assert(__shfl_up_sync(full, 0.5 * lane, n, width) == 0.5 * (lane - n < first ? lane : lane - n));
      assert(__shfl_down_sync(full, (long long)lane << 40, n, width) >> 40 == (lane + n < first + width ? lane + n : lane));
      assert(__shfl_xor_sync(full, float(lane), n, width) == ((lane ^ n) < first + width ? lane ^ n : lane));
    }
  }
  assert(__shfl_sync(full, lane, lane - 1) == (lane + 31) % 32);
  // The halves of a warp go their own ways, and meet again.
  if (lane % 2) {
    for (int i = 0; i < 3; i++) assert(__shfl_xor_sync(0xaaaaaaaa, lane + i, 2) == (lane ^ 2) + i);
  } else {
    assert(__shfl_sync(0x55555555, lane, 4) == 4);
  }
  assert(__reduce_add_sync(full, lane) == 496 && __reduce_max_sync(full, -lane) == 0);
}

KERNEL(votes) {
  __shared__ unsigned ranks[1024];
  const unsigned lane = rank() % 32, mask = first_lanes(lanes_in_warp());
  assert(__ballot_sync(mask, lane % 2) == (0xaaaaaaaa & mask));
  assert(__any_sync(mask, lane == 0) && !__any_sync(mask, 0));
  assert(__all_sync(mask, 2) && !__all_sync(mask, lane));
  assert(__match_any_sync(mask, lane % 4) == (0x11111111u << lane % 4 & mask));
  assert(__activemask() >> lane & 1);
  ranks[rank()] = rank() + blockIdx.x;
  __syncwarp(mask);
  const unsigned next = rank() - lane + (lane + 1) % lanes_in_warp();
  assert(ranks[next] == next + blockIdx.x);
  FINISH;
}

extern __shared__ int outer[];

template <class T> T* dynamic_memory() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return (T*)bytes;
}

KERNEL(dynamic_shared) {
  extern volatile __shared__ int pairs[][2], singles[];
  outer[rank()] = rank() + blockIdx.x;
  __syncthreads();
  const unsigned other = size() - 1 - rank();
  assert(dynamic_memory<int>()[other] == other + blockIdx.x);
  assert(pairs[other / 2][other % 2] == singles[other] && singles[other] == outer[other]);
  FINISH;
}
