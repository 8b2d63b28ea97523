// CUDA's vector types, with its alignments.

//@ __GONDA_VECTORS* __GONDA_WIDE_VECTORS
#define __GONDA_VECTOR4(name, T, alignment)         \
  struct alignas(alignment) name { T x, y, z, w; }; \
  __GONDA_INLINE name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }
#define __GONDA_VECTORS_BUT_3(name, T)                                  \
  struct name##1 { T x; };                                              \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                    \
  __GONDA_INLINE name##1 make_##name##1(T x) { return {x}; }            \
  __GONDA_INLINE name##2 make_##name##2(T x, T y) { return {x, y}; }    \
  __GONDA_INLINE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  __GONDA_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)
#define __GONDA_VECTORS(name, T) \
  struct name##3 { T x, y, z; }; \
  __GONDA_VECTORS_BUT_3(name, T)
#define __GONDA_WIDE_VECTORS(name, T) \
  __GONDA_VECTORS(name, T) __GONDA_VECTOR4(name##4_16a, T, 16) __GONDA_VECTOR4(name##4_32a, T, 32)

//@ char1 char2 char3 char4 make_char*
__GONDA_VECTORS(char, signed char)
//@ uchar1 uchar2 uchar3 uchar4 make_uchar*
__GONDA_VECTORS(uchar, unsigned char)
//@ short1 short2 short3 short4 make_short*
__GONDA_VECTORS(short, short)
//@ ushort1 ushort2 ushort3 ushort4 make_ushort*
__GONDA_VECTORS(ushort, unsigned short)
//@ int1 int2 int3 int4 make_int*
__GONDA_VECTORS(int, int)
//@ uint1 uint2 uint4 make_uint*
__GONDA_VECTORS_BUT_3(uint, unsigned)
//@ float1 float2 float3 float4 make_float*
__GONDA_VECTORS(float, float)
//@ long1 long2 long3 long4* make_long*
__GONDA_WIDE_VECTORS(long, long)
//@ ulong1 ulong2 ulong3 ulong4* make_ulong*
__GONDA_WIDE_VECTORS(ulong, unsigned long)
//@ longlong1 longlong2 longlong3 longlong4* make_longlong*
__GONDA_WIDE_VECTORS(longlong, long long)
//@ ulonglong1 ulonglong2 ulonglong3 ulonglong4* make_ulonglong*
__GONDA_WIDE_VECTORS(ulonglong, unsigned long long)
//@ double1 double2 double3 double4* make_double*
__GONDA_WIDE_VECTORS(double, double)
