// CUDA's math API, on top of the C library's. Each function has a double form, a float form whose name ends in f,
// and most have a float overload. As in NVRTC, none takes an integer or mixed arguments unless it is listed here.

//@ __GONDA_LIBM*
#define __GONDA_LIBM_AS(Double, Float, name, doubles, floats, arguments) \
  extern "C" Double name doubles;                                        \
  extern "C" Float name##f floats;                                       \
  __GONDA_INLINE Float name floats { return name##f arguments; }
#define __GONDA_LIBM1(name) __GONDA_LIBM_AS(double, float, name, (double), (float x), (x))
#define __GONDA_LIBM2(name) __GONDA_LIBM_AS(double, float, name, (double, double), (float x, float y), (x, y))
#define __GONDA_LIBM_TO(T, name) __GONDA_LIBM_AS(T, T, name, (double), (float x), (x))
#define __GONDA_LIBM_WITH(T, name) __GONDA_LIBM_AS(double, float, name, (double, T), (float x, T n), (x, n))

//@ __GONDA_NARROW
// The float forms of a function that has only been written for double.
#define __GONDA_NARROW(name)                                 \
  inline float name##f(float x) { return name((double)x); }  \
  inline float name(float x) { return name##f(x); }

//@ sqrt* fabs* floor* ceil* trunc* rint* nearbyint* round*
__GONDA_LIBM1(sqrt) __GONDA_LIBM1(fabs) __GONDA_LIBM1(floor) __GONDA_LIBM1(ceil) __GONDA_LIBM1(trunc)
__GONDA_LIBM1(rint) __GONDA_LIBM1(nearbyint) __GONDA_LIBM1(round)
//@ exp* log*
__GONDA_LIBM1(exp) __GONDA_LIBM1(exp2) __GONDA_LIBM1(expm1)
__GONDA_LIBM1(log) __GONDA_LIBM1(log2) __GONDA_LIBM1(log10) __GONDA_LIBM1(log1p) __GONDA_LIBM1(logb)
//@ sin* cos* tan*
__GONDA_LIBM1(sin) __GONDA_LIBM1(cos) __GONDA_LIBM1(tan) __GONDA_LIBM1(sinh) __GONDA_LIBM1(cosh) __GONDA_LIBM1(tanh)
//@ asin* acos* atan*
__GONDA_LIBM1(asin) __GONDA_LIBM1(acos) __GONDA_LIBM1(atan) __GONDA_LIBM2(atan2)
__GONDA_LIBM1(asinh) __GONDA_LIBM1(acosh) __GONDA_LIBM1(atanh)
//@ cbrt* erf* lgamma* tgamma*
__GONDA_LIBM1(cbrt) __GONDA_LIBM1(erf) __GONDA_LIBM1(erfc) __GONDA_LIBM1(lgamma) __GONDA_LIBM1(tgamma)
//@ hypot* fmod* remainder* fdim* nextafter*
__GONDA_LIBM2(hypot) __GONDA_LIBM2(fmod) __GONDA_LIBM2(remainder) __GONDA_LIBM2(fdim) __GONDA_LIBM2(nextafter)
//@ lrint* llrint* lround* llround* ilogb*
__GONDA_LIBM_TO(long, lrint) __GONDA_LIBM_TO(long long, llrint)
__GONDA_LIBM_TO(long, lround) __GONDA_LIBM_TO(long long, llround) __GONDA_LIBM_TO(int, ilogb)
//@ ldexp* scalb* frexp* modf* remquo*
__GONDA_LIBM_WITH(int, ldexp) __GONDA_LIBM_WITH(int, scalbn) __GONDA_LIBM_WITH(long, scalbln) __GONDA_LIBM_WITH(int*, frexp)
__GONDA_LIBM_AS(double, float, modf, (double, double*), (float x, float* whole), (x, whole))
__GONDA_LIBM_AS(double, float, remquo, (double, double, int*), (float x, float y, int* q), (x, y, q))
//@ fma fmaf
__GONDA_LIBM_AS(double, float, fma, (double, double, double), (float x, float y, float z), (x, y, z))
//@ nan nanf
extern "C" double nan(const char*);
extern "C" float nanf(const char*);

//@ pow powf
__GONDA_LIBM2(pow)
__GONDA_INLINE float pow(float x, int n) { return pow((double)x, (double)n); }
__GONDA_INLINE double pow(double x, int n) { return pow(x, (double)n); }

//@ copysign*
__GONDA_LIBM2(copysign)
__GONDA_INLINE double copysign(float x, double y) { return copysign((double)x, y); }
__GONDA_INLINE double copysign(double x, float y) { return copysign(x, (double)y); }

//@ fmin* fmax*
// Written out, so that they vectorise, and put -0 below +0 as a GPU does.
#define __GONDA_EXTREMES(T, suffix, sign)                                                                          \
  __GONDA_INLINE T fmin##suffix(T x, T y) { return (x < y) | (y != y) | ((x == y) & (sign(1, x) < 0)) ? x : y; } \
  __GONDA_INLINE T fmax##suffix(T x, T y) { return (x > y) | (y != y) | ((x == y) & (sign(1, y) < 0)) ? x : y; }
__GONDA_EXTREMES(double, , __builtin_copysign)
__GONDA_EXTREMES(float, , __builtin_copysignf)
__GONDA_EXTREMES(float, f, __builtin_copysignf)

//@ isnan isinf isfinite signbit __isnan* __isinf* __finite* __signbit*
#define __GONDA_CLASSIFY(name, raw, test)            \
  __GONDA_INLINE int name(float x) { return test; }  \
  __GONDA_INLINE int name(double x) { return test; } \
  __GONDA_INLINE int raw##f(float x) { return test; } \
  __GONDA_INLINE int raw(double x) { return test; }
__GONDA_CLASSIFY(isnan, __isnan, x != x)
__GONDA_CLASSIFY(isinf, __isinf, __builtin_isinf(x) != 0)
__GONDA_CLASSIFY(isfinite, __finite, __builtin_isfinite(x))
__GONDA_CLASSIFY(signbit, __signbit, __builtin_signbit(x) != 0)

//@ abs labs llabs
#define __GONDA_ABS(T, name) __GONDA_INLINE T name(T x) { return x < 0 ? -x : x; }
__GONDA_ABS(int, abs) __GONDA_ABS(long, abs) __GONDA_ABS(long long, abs) __GONDA_ABS(long, labs) __GONDA_ABS(long long, llabs)
__GONDA_INLINE float abs(float x) { return __builtin_fabsf(x); }
__GONDA_INLINE double abs(double x) { return __builtin_fabs(x); }

//@ min max umin umax llmin llmax ullmin ullmax
#define __GONDA_ORDER(T, prefix, X, Y)                                      \
  __GONDA_INLINE T prefix##min(X x, Y y) { return (T)x < (T)y ? x : y; } \
  __GONDA_INLINE T prefix##max(X x, Y y) { return (T)x > (T)y ? x : y; }
#define __GONDA_ORDERS(T)                                                                  \
  __GONDA_ORDER(T, , T, T) __GONDA_ORDER(unsigned T, , unsigned T, unsigned T)             \
  __GONDA_ORDER(unsigned T, , T, unsigned T) __GONDA_ORDER(unsigned T, , unsigned T, T)
#define __GONDA_FLOAT_ORDER(T, X, Y)                          \
  __GONDA_INLINE T min(X x, Y y) { return fmin((T)x, (T)y); } \
  __GONDA_INLINE T max(X x, Y y) { return fmax((T)x, (T)y); }
__GONDA_ORDERS(int) __GONDA_ORDERS(long) __GONDA_ORDERS(long long)
__GONDA_ORDER(unsigned, u, unsigned, unsigned)
__GONDA_ORDER(long long, ll, long long, long long)
__GONDA_ORDER(unsigned long long, ull, unsigned long long, unsigned long long)
__GONDA_FLOAT_ORDER(float, float, float) __GONDA_FLOAT_ORDER(double, double, double)
__GONDA_FLOAT_ORDER(double, float, double) __GONDA_FLOAT_ORDER(double, double, float)

//@ rsqrt*
inline double rsqrt(double x) { return 1 / sqrt(x); }
__GONDA_NARROW(rsqrt)
//@ rcbrt*
inline double rcbrt(double x) { return 1 / cbrt(x); }
__GONDA_NARROW(rcbrt)
//@ exp10*
inline double exp10(double x) { return pow(10.0, x); }
__GONDA_NARROW(exp10)
//@ fdivide*
inline double fdivide(double x, double y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }

//@ sinpi* cospi*
namespace __gonda {
// sin(pi * (x + quarters / 2)). The reduction is exact, so whole and half numbers give exact zeros.
inline double sin_turns(double x, int quarters) {
  if (!isfinite(x)) return x - x;
  x = fmod(x, 2.0);
  double halves = rint(2 * x), angle = (x - halves / 2) * 3.14159265358979323846;
  quarters += (int)halves;
  double magnitude = quarters & 1 ? cos(angle) : sin(angle);
  return quarters & 2 ? 0 - magnitude : magnitude;
}
}  // namespace __gonda
inline double sinpi(double x) {
  double y = __gonda::sin_turns(x, 0);
  return y == 0 ? copysign(0.0, x) : y;
}
inline double cospi(double x) { return __gonda::sin_turns(x, 1); }
__GONDA_NARROW(sinpi) __GONDA_NARROW(cospi)

//@ __GONDA_SINCOS
#define __GONDA_SINCOS(name, sine, cosine)                                         \
  inline void name(double x, double* s, double* c) { *s = sine(x), *c = cosine(x); } \
  inline void name(float x, float* s, float* c) { *s = sine(x), *c = cosine(x); }  \
  inline void name##f(float x, float* s, float* c) { name(x, s, c); }
//@ sincos sincosf
__GONDA_SINCOS(sincos, sin, cos)
//@ sincospi*
__GONDA_SINCOS(sincospi, sinpi, cospi)

//@ rhypot* norm3d* norm4d* rnorm* norm normf
#define __GONDA_NORMS(T, f)                                                                 \
  inline T norm##f(int n, const T* p) {                                                     \
    double length = 0;                                                                      \
    for (int i = 0; i < n; i++) length = hypot(length, (double)p[i]);                       \
    return length;                                                                          \
  }                                                                                         \
  inline T norm4d##f(T a, T b, T c, T d) { return hypot(hypot((double)a, (double)b), hypot((double)c, (double)d)); } \
  inline T norm3d##f(T a, T b, T c) { return norm4d##f(a, b, c, 0); }                       \
  inline T rhypot##f(T a, T b) { return 1 / hypot((double)a, (double)b); }                  \
  inline T rnorm##f(int n, const T* p) { return 1 / norm##f(n, p); }                        \
  inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); }                     \
  inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); }
__GONDA_NORMS(double, ) __GONDA_NORMS(float, f)

//@ erfcx*
inline double erfcx(double x) {
  if (x < -27) return __builtin_inf();
  if (!(x >= 25)) {
    double square = x * x;
    return exp(square) * (1 + fma(x, x, -square)) * erfc(x);
  }
  double term = 1, sum = 1;  // The asymptotic series.
  for (int k = 1; k < 10; k++) sum += term *= (1 - 2 * k) / (2 * x * x);
  return sum * 0.56418958354775628695 / x;
}
__GONDA_NARROW(erfcx)

//@ erfinv* erfcinv*
namespace __gonda {
// Both inverses use Newton's method on a concave function, from the side on which it cannot overshoot.
inline double erf_root(double y) {
  double x = y * 0.88622692545275801365;
  for (int i = 0; i < 6; i++) x -= (erf(x) - y) * 0.88622692545275801365 * exp(x * x);
  return x;
}
inline double erfc_root(double y) {
  if (y == 0) return __builtin_inf();
  double target = log(y), x = sqrt(-target);
  for (int i = 0; i < 8; i++) {
    double scaled = erfcx(x);
    x += (log(scaled) - x * x - target) * 0.88622692545275801365 * scaled;
  }
  return x;
}
}  // namespace __gonda
inline double erfinv(double y) { return copysign(fabs(y) <= 0.5 ? __gonda::erf_root(y) : __gonda::erfc_root(1 - fabs(y)), y); }
inline double erfcinv(double y) { return y < 0.5 ? __gonda::erfc_root(y) : erfinv(1 - y); }
__GONDA_NARROW(erfinv) __GONDA_NARROW(erfcinv)

//@ normcdf*
inline double normcdf(double x) { return erfc(-x * 0.70710678118654752440) / 2; }
inline double normcdfinv(double p) { return -1.41421356237309504880 * erfcinv(2 * p); }
__GONDA_NARROW(normcdf) __GONDA_NARROW(normcdfinv)

//@ j0 j0f j1 j1f jn jnf y0 y0f y1 y1f yn ynf
extern "C" double j0(double), j1(double), jn(int, double), y0(double), y1(double), yn(int, double);
__GONDA_NARROW(j0) __GONDA_NARROW(j1) __GONDA_NARROW(y0) __GONDA_NARROW(y1)
inline float jnf(int n, float x) { return jn(n, (double)x); }
inline float ynf(int n, float x) { return yn(n, (double)x); }
inline float jn(int n, float x) { return jnf(n, x); }
inline float yn(int n, float x) { return ynf(n, x); }

//@ cyl_bessel_*
namespace __gonda {
// The modified Bessel function of order 0 or 1 for x >= 0: the power series, and from 25 the asymptotic one.
inline double bessel_i(int order, double x) {
  if (!isfinite(x)) return x;
  bool small = x < 25;
  double term = small && order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > 1e-17 * sum; k++)
    sum += term *= small ? x * x / (4 * k * (k + order)) : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  return small ? sum : exp(x / 2) * sum * 0.39894228040143267794 / sqrt(x) * exp(x / 2);
}
}  // namespace __gonda
inline double cyl_bessel_i0(double x) { return __gonda::bessel_i(0, fabs(x)); }
inline double cyl_bessel_i1(double x) { return copysign(__gonda::bessel_i(1, fabs(x)), x); }
__GONDA_NARROW(cyl_bessel_i0) __GONDA_NARROW(cyl_bessel_i1)
