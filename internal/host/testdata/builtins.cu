// Asserts what CUDA promises of its types and intrinsics. The operands come through "opaque", so that it is the
// compiled code that is tested and not the compiler's folding.
template <class T> T opaque(T x) {
  volatile T kept = x;
  return kept;
}
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

#if defined(INFINITY) || defined(M_PI) || defined(INT_MAX) || !defined(__CUDACC__)
#error "the predefined macros are not NVRTC's"
#endif
static_assert(alignof(char2) == 2 && alignof(uchar4) == 4 && alignof(short4) == 8 && alignof(int2) == 8, "");
static_assert(alignof(float3) == 4 && sizeof(float3) == 12 && alignof(float4) == 16 && alignof(uint4) == 16, "");
static_assert(alignof(double2) == 16 && alignof(longlong4_16a) == 16 && alignof(double4_32a) == 32, "");
static_assert(sizeof(size_t) == 8 && sizeof(ptrdiff_t) == 8, "");

struct Shape {
  virtual int sides() const = 0;
};
struct Square : Shape {
  int sides() const override { return 4; }
};
__noinline__ int sides(const Shape* __restrict__ s) { return s->sides(); }

extern "C" __global__ void language(float4* memory) {
  static_assert(same<decltype(exp(1.f)), float> && same<decltype(pow(1.f, 2)), float> && same<decltype(abs(1.)), double>, "");
  static_assert(same<decltype(min(1, 1u)), unsigned> && same<decltype(max(1.f, 1.)), double>, "");
  assert(warpSize == 32 && make_uint3(1, 2, 3).z == 3);
  *memory = make_float4(1, 2, 3, 4);
  assert(__ldcg(memory).w == 4 && __ldcg(&memory->y) == 2);
  int sum = 0;
  for (int i : {1, 2, 3}) sum += i;
#define ROUNDS 4
#pragma unroll ROUNDS
  for (int i = 0; i < ROUNDS; i++) sum += i;
  int* heap = new int[2]{std::move(sum), 0};
  memcpy(heap + 1, heap, 4);
  assert(heap[1] == 12);
  delete[] heap;
  Square square;
  assert(sides(&square) == 4);
  long long before = clock64();
  __nanosleep(1000);
  assert(clock64() > before);
}

extern "C" __global__ void integers(float4*) {
  const unsigned x = opaque(0x12345678u);
  const unsigned long long wide = opaque(0x8000000000000010ull);
  assert(__popc(x) == 13 && __popcll(wide) == 2);
  assert(__clz(x) == 3 && __clz(opaque(0)) == 32 && __clzll(wide) == 0 && __clzll(opaque(0ll)) == 64);
  assert(__ffs(x) == 4 && __ffs(opaque(0)) == 0 && __ffsll(wide) == 5);
  assert(__brev(x) == 0x1e6a2c48 && __brevll(wide) == 0x0800000000000001);
  assert(__umulhi(x, 0x10000) == 0x1234 && __mulhi(opaque(-1), 5) == -1);
  assert(__umul64hi(wide, 6) == 3 && __mul64hi(wide, 2) == -1);
  assert(__mul24(opaque(0x7ffffff), 3) == -3 && __umul24(x, 2) == 0x68acf0);
  assert(__byte_perm(x, 0xaabbccdd, 0x7403) == 0xaadd7812);
  assert(__funnelshift_l(x, 0xaabbccdd, 40) == 0xbbccdd12 && __funnelshift_rc(x, 7, 40) == 7);
  assert(__hadd(opaque(0x7fffffff), 2) == 0x40000000 && __rhadd(opaque(1), 2) == 2 && __sad(opaque(-2), 3, 1) == 6);
  assert(min(opaque(-1), 1u) == 1 && max(opaque(-1ll), -2ll) == -1 && abs(opaque(-(1ll << 40))) == 1ll << 40);
}

extern "C" __global__ void floats(float4*) {
  const float inf = __int_as_float(opaque(0x7f800000)), nan = inf - inf, one = opaque(1.f), tiny = 0x1p-30f;
  assert(isinf(-inf) && isnan(nan) && !isfinite((double)nan) && signbit(-0.f * one) && !signbit(0. * one));
  assert(fminf(nan, one) == 1 && fmax(1., (double)nan) == 1 && max(nan, one) == 1);
  assert(signbit(fminf(0.f, opaque(-0.f))) && signbit(fminf(opaque(-0.f), 0.f)));
  assert(!signbit(fmaxf(0.f, opaque(-0.f))) && !signbit(fmaxf(opaque(-0.f), 0.f)));
  assert(__float_as_uint(opaque(0x1p-126f) / 4) == 0x200000);
  assert(__double2hiint(one) == 0x3ff00000 && __hiloint2double(0x3ff00000, 1) == 1 + 0x1p-52);

  const float big = opaque(4097.f);
  assert(__fmaf_rn(big, big, -16785408.f) == 1 && __fmul_rn(big, big) - 16785408.f == 0 && __fadd_rn(big * big, -16785408.f) == 0);
  assert(__fadd_ru(one, tiny) == 1 + 0x1p-23f && __fadd_rd(one, tiny) == 1 && __fsub_rz(one, tiny) == 1 - 0x1p-24f);
  assert(__ddiv_ru(one, 3) - __ddiv_rd(one, 3) == 0x1p-54 && one + tiny == 1 && one - tiny == 1);
  assert(__double2float_rd(-one - 0x1p-40) == -1 - 0x1p-23f && __int2float_rz(opaque(0x7fffffff)) == 0x1p31f - 128);
  assert(__float2int_rn(opaque(2.5f)) == 2 && __float2int_rd(-one / 2) == -1 && __double2ll_ru(one / 2) == 1);
  assert(__float2int_rz(inf) == 0x7fffffff && __float2uint_rn(-one) == 0 && __float2int_rz(nan) == 0);
  assert(__saturatef(nan) == 0 && __saturatef(big) == 1 && __expf(one - 1) == 1);

  assert(sinpi(opaque(1e15)) == 0 && signbit(sinpi(opaque(-3.))) && cospi(opaque(2.5)) == 0 && cospif(one) == -1);
  assert(erfinv(one) == inf && erfcinv(2. * one) == -inf && isnan(erfinv(big)) && erfcx(inf) == 0);
  float s, c;
  sincos(one, &s, &c);
  assert(fabsf(s * s + c * c - 1) < 1e-6f && norm3df(one, 2, 2) == 3);
}

struct Totals {
  unsigned long long count, swapped;
  long long highest;
  double doubles;
  float floats;
  int lowest, remaining;
  unsigned bits, flips, cycle, countdown;
};

extern "C" __global__ void atomics(Totals* t) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&t->count, 1ull << 32);
  for (unsigned long long seen = 0, old; (old = atomicCAS(&t->swapped, seen, seen + 2)) != seen;) seen = old;
  atomicMax(&t->highest, (long long)i << 20);
  atomicAdd_system(&t->doubles, 0.25);
  atomicAdd(&t->floats, 1.f);
  atomicMin(&t->lowest, -i);
  atomicSub(&t->remaining, 1);
  atomicOr(&t->bits, 1u << i % 20);
  atomicXor(&t->flips, i + 1);
  atomicInc(&t->cycle, 9);
  atomicDec(&t->countdown, 9);
}
