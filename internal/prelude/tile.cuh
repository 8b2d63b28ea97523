// A square of shared memory that turns a transposed operand, so that both sides are coalesced.
// When: gonda
// When: Tile

namespace gonda {

template <class T, int Side>
struct Tile {
  // An odd number of banks between lines keeps accesses along either axis apart.
  static const int pitch = Side + (sizeof(T) < 4 ? 4 / sizeof(T) : 1);
  alignas(T) char bytes[Side * pitch * sizeof(T)];

  __device__ __forceinline__ T& at(int x, int y) { return reinterpret_cast<T*>(bytes)[x * pitch + y]; }

  // Neighbouring threads read along y. Past the end of an axis, its last element is read again.
  template <int Threads, class Index>
  __device__ __forceinline__ void fill(const T* origin, Index x_stride, Index x_room, Index y_stride, Index y_room) {
    const int lines = Threads / Side, x = threadIdx.x / Side, y = threadIdx.x % Side;
    origin += at_most<Index>(y, y_room - 1) * y_stride;
    T held[Side / lines];
#pragma unroll
    for (int i = 0; i < Side / lines; ++i) held[i] = origin[at_most<Index>(x + i * lines, x_room - 1) * x_stride];
#pragma unroll
    for (int i = 0; i < Side / lines; ++i) at(x + i * lines, y) = held[i];
  }
};

}  // namespace gonda
