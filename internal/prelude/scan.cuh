// Scans. Accumulators are merged in their own order, and in a grouping that depends only on the
// launch's geometry, so an operator need not commute and a scan gives the same bits on every run.
// When: gonda
// When: scan_tile take_ticket Chain

namespace gonda {

// How the lanes of a row lie in a block. A team is the lanes that share a warp's shuffles.
enum Lanes { alone, adjacent, apart };

template <class A> struct Prefix { A before, total; };

template <Lanes L, class Fold, class A>
__device__ __forceinline__ Prefix<A> within_team(const Fold& fold, A a) {
  if (L != adjacent) return Prefix<A>{fold._identity(), a};
  const int width = at_most<int>(blockDim.x, 32), lane = threadIdx.x % 32;
  // Narrow teams take every round too: a branch here would keep the chunks' shuffles from overlapping.
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const A earlier = from_lane(a, lane - distance, width);
    if (lane >= distance) a = fold._merge(earlier, a);
  }
  const A before = from_lane(a, lane - 1, width);
  return Prefix<A>{lane > 0 ? before : fold._identity(), from_lane(a, width - 1, width)};
}

// Every lane of a team passes the team's total. A block has at most 256 threads.
template <Lanes L, class Fold, class A>
__device__ __forceinline__ Prefix<A> across_teams(const Fold& fold, A a) {
  Prefix<A> prefix = {fold._identity(), a};
  const int teams = L == adjacent ? blockDim.x / 32 : blockDim.y, team = L == adjacent ? threadIdx.x / 32 : threadIdx.y;
  if (L == alone || teams <= 1) return prefix;
  const int pitch = L == adjacent ? blockDim.y : blockDim.x;
  A* totals = static_cast<A*>(shared_bytes<(L == adjacent ? 8 : 256) * sizeof(A)>()) + (L == adjacent ? threadIdx.y : threadIdx.x);
  __syncthreads();
  if (L == apart || threadIdx.x % 32 == 0) totals[team * pitch] = a;
  __syncthreads();
  prefix.total = totals[0];
#pragma unroll 4
  for (int other = 1; other < teams; ++other) {
    if (other == team) prefix.before = prefix.total;
    prefix.total = fold._merge(prefix.total, totals[other * pitch]);
  }
  return prefix;
}

// Blocks take their tiles in the order in which they start, so none waits for one that has not.
__device__ __forceinline__ unsigned take_ticket(unsigned* dispenser) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0 && threadIdx.y == 0) ticket = atomicAdd(dispenser, 1u);
  __syncthreads();
  return ticket;
}

// Blocks wait for each other, and so tend to load all at once and then not at all. Asking the cache
// for a later block's input keeps memory busy in between.
__device__ __forceinline__ void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// What one block, going through a row's tiles in turn, has seen so far.
template <class A>
struct Carry {
  Slot<A>& seen;

  template <Lanes L, class Fold>
  __device__ __forceinline__ A pass(const Fold& fold, A total) const {
    const A before = seen.value;
    seen.value = fold._merge(before, total);
    return before;
  }
};

// How the blocks that each hold one tile of a row learn what precedes it. The tiles' totals are the
// leaves of a tree, and the last tile under a node publishes that node. A tile needs the earlier
// siblings of each node above it, and so waits for totals but never for prefixes. Each of the
// block's teams, of which there are at least as many as levels, fetches one level.
template <class A, int Branches>
struct Chain {
  // Each word of a total travels with a mark that it is there, so no fence is needed.
  static const int words = (sizeof(A) + 3) / 4;
  struct Link { volatile unsigned long long word[words]; };
  void* links;
  unsigned row, rows, tile, tiles;

  // A node above this tile, its level's first link, and the number of nodes on that level.
  struct Node {
    Link* level;
    unsigned number, count;

    __device__ __forceinline__ void climb(unsigned rows) {
      level += (size_t)count * rows;
      number /= Branches;
      count = (count + Branches - 1) / Branches;
    }
  };

  static __device__ __forceinline__ void publish(Link& link, const A& a) {
    unsigned bits[words] = {};
    memcpy(bits, &a, sizeof(A));
#pragma unroll
    for (int i = 0; i < words; ++i) link.word[i] = 1ULL << 32 | bits[i];
  }

  static __device__ __forceinline__ bool peek(const Link& link, A& a) {
    unsigned bits[words];
    bool there = true;
#pragma unroll
    for (int i = 0; i < words; ++i) {
      const unsigned long long word = link.word[i];
      bits[i] = word;
      there &= word != 0;
    }
    memcpy(&a, bits, sizeof(A));
    return there;
  }

  // Waits for a node's earlier siblings, which the lanes of a team share out, and returns their total.
  template <Lanes L, class Fold>
  __device__ __forceinline__ A earlier(const Fold& fold, Node node) const {
    const int each = L == adjacent ? 1 : Branches - 1;
    const unsigned siblings = node.number % Branches, first = L == adjacent ? threadIdx.x % 32 : 0;
    Slot<A> totals[each];
    for (bool all = false; !all;) {
      all = true;
#pragma unroll
      for (int i = 0; i < each; ++i) {
        totals[i].value = fold._identity();
        if (first + i < siblings) all &= peek(node.level[(size_t)(node.number - siblings + first + i) * rows], totals[i].value);
      }
    }
#pragma unroll
    for (int i = 1; i < each; ++i) totals[0].value = fold._merge(totals[0].value, totals[i].value);
    return within_team<L>(fold, totals[0].value).total;
  }

  template <Lanes L, class Fold>
  __device__ __forceinline__ A pass(const Fold& fold, A total) const {
    // The first team takes the top level, so that the teams' totals are in order.
    const int height = L == adjacent ? (blockDim.x - 1 - threadIdx.x) / 32 : blockDim.y - 1 - threadIdx.y;
    Node node = {static_cast<Link*>(links) + row, tile, tiles};
    for (int level = 0; level < height && node.number > 0; ++level) node.climb(rows);
    Slot<A> mine;
#pragma unroll 1
    for (bool own = true;; own = false) {
      // The team of the leaves goes on to publish each node that this tile is the last under.
      if (height == 0 && node.count > 1 && (L != adjacent || threadIdx.x % 32 == 0)) publish(node.level[(size_t)node.number * rows], total);
      const bool closes = height == 0 && node.number % Branches == Branches - 1;
      if (!own && !closes) break;
      const A siblings = earlier<L>(fold, node);
      if (own) mine.value = siblings;
      if (!closes) break;
      total = fold._merge(siblings, total);
      node.climb(rows);
    }
    return across_teams<L>(fold, mine.value).total;
  }
};

// Scans a tile in place. A team holds Chunks consecutive runs of it, with a chunk of each in every lane.
template <Lanes L, class Fold, class A, int Chunks, int Vector, class Past>
__device__ __forceinline__ void scan_tile(const Fold& fold, Slot<A> (&a)[Chunks][Vector], Past past) {
  Slot<A> before[Chunks];
  A total = fold._identity();
#pragma unroll
  for (int c = 0; c < Chunks; ++c) {
#pragma unroll
    for (int e = 1; e < Vector; ++e) a[c][e].value = fold._merge(a[c][e - 1].value, a[c][e].value);
    const Prefix<A> run = within_team<L>(fold, a[c][Vector - 1].value);
    before[c].value = L == adjacent ? fold._merge(total, run.before) : total;
    total = fold._merge(total, run.total);
  }
  const Prefix<A> teams = across_teams<L>(fold, total);
  const A start = fold._merge(past.template pass<L>(fold, teams.total), teams.before);
#pragma unroll
  for (int c = 0; c < Chunks; ++c) {
    const A chunk = fold._merge(start, before[c].value);
#pragma unroll
    for (int e = 0; e < Vector; ++e) a[c][e].value = fold._merge(chunk, a[c][e].value);
  }
}

}  // namespace gonda
