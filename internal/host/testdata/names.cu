// Every way to declare a kernel or a variable, among declarations that are neither.
#include "supplied/header.cuh"
#include <on_disk.cuh>

#define DEFINE(name, n) extern "C" __global__ void name##_kernel(int* out) { *out = n; }
DEFINE(macro, 3)

struct Point {
  int x, y;
  __device__ Point();
};
__device__ Point::Point() : x{1}, y{2} {}

extern "C" {
__global__ void __launch_bounds__(2 * 64) in_block(int* out) { *out = 4; }
__device__ short c_variable = 1;
}

extern "C" __global__ void declared_first(int* out);
extern "C" __global__ void never_defined(int* out);
__global__ void declared_first(int* out) { *out = 5; }

namespace outer::inner {
extern "C" __global__ void in_namespace(int* out) { *out = 6; }
__global__ void mangled(int* out) { *out = 7; }
__device__ double hidden[2];
}  // namespace outer::inner

template <class T, int N = (1 < 2)> __global__ void scale(T* out) { *out = N; }
template <> __global__ void scale<int, 0>(int* out) { *out = 9; }
template <class T> __device__ T per_type[3];

#if 0
extern "C" __global__ void disabled(int* out) {}
#endif
// extern "C" __global__ void commented(int* out) {}

template <class A, class B> struct Pair { A a; B b; };
struct Counter {
  int n = 0;
  __device__ Counter() = default;
  __device__ Counter(int n) : n{n} {}
  __device__ Counter& operator=(int);
};
__device__ Counter& Counter::operator=(int m) { return n = m, *this; }
__device__ bool operator==(Counter a, Counter b) { return a.n == b.n; }
__device__ Pair<int, int> function(int a = 1, char c = '{') { return {a, c}; }
__device__ auto prototype(int) -> int;
struct Derived : Counter {};

__constant__ float table[4] = {1, 2, 3, 4}, single = 1 < 2, after;
__device__ Pair<char, double> pair{'a', 2}, *pointer;
static __device__ __align__(64) unsigned long long aligned;
__device__ struct Tagged { int a, b; } tagged;
__device__ const int fixed = 5;

extern "C" __global__ void total(int* out) { *out = table[0] + table[3] + outer::inner::hidden[1] + aligned; }
extern "C" __global__ void layout(char, double2, short, Pair<char, int>, float3, bool, void*) {}
