// Moving neighbouring elements in one access.
// When: gonda
// When: Pack

namespace gonda {

template <int Bytes> struct alignas(Bytes) Words { unsigned word[Bytes / 4]; };

// N elements that lie side by side from an address aligned to Align bytes. Only the first length of
// them exist: a load repeats the last of those, and a store leaves the others out.
template <class T, int N, int Align, bool Wide = (Align > sizeof(T) && Align >= 4)>
struct Pack {
  T element[N];

  __device__ __forceinline__ T operator[](int i) const { return element[i]; }

  __device__ __forceinline__ void load(const T* from, int length) {
    if (length == N) {
#pragma unroll
      for (int i = 0; i < N; ++i) element[i] = from[i];
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) element[i] = from[at_most(i, length - 1)];
    }
  }

  static __device__ __forceinline__ void store(T* to, const T (&from)[N], int length) {
    if (length == N) {
#pragma unroll
      for (int i = 0; i < N; ++i) to[i] = from[i];
    } else {
#pragma unroll
      for (int i = 0; i < N - 1; ++i) if (i < length) to[i] = from[i];
    }
  }
};

// Small elements stay packed in words until they are used, so that nothing waits for a load early.
template <class T, int N, int Align>
struct Pack<T, N, Align, true> {
  static const int size = sizeof(T), parts = N * size / Align, per_part = Align / size;
  Words<Align> part[parts];

  __device__ __forceinline__ T operator[](int i) const {
    const int byte = i % per_part * size;
    const unsigned* word = &part[i / per_part].word[byte / 4];
    const unsigned shifted = *word >> byte % 4 * 8;
    T element;
    memcpy(&element, size < 4 ? &shifted : word, size);
    return element;
  }

  // Elements are set in rising order.
  __device__ __forceinline__ void set(int i, T element) {
    const int byte = i % per_part * size;
    unsigned* word = &part[i / per_part].word[byte / 4];
    unsigned bits = 0;
    memcpy(size < 4 ? &bits : word, &element, size);
    if (size < 4) *word = byte % 4 == 0 ? bits : *word | bits << byte % 4 * 8;
  }

  __device__ __forceinline__ void load(const T* from, int length) {
    if (length == N) {
#pragma unroll
      for (int i = 0; i < parts; ++i) part[i] = reinterpret_cast<const Words<Align>*>(from)[i];
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) set(i, from[at_most(i, length - 1)]);
    }
  }

  static __device__ __forceinline__ void store(T* to, const T (&from)[N], int length) {
    if (length != N) return Pack<T, N, Align, false>::store(to, from, length);
    Pack pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.set(i, from[i]);
#pragma unroll
    for (int i = 0; i < parts; ++i) reinterpret_cast<Words<Align>*>(to)[i] = pack.part[i];
  }
};

}  // namespace gonda
