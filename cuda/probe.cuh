// This follows a user's source, and describes its kernels' parameters for signature.go.
// Every name has a prefix, since the user's macros are still defined.
namespace gonda_probe {
typedef unsigned long long gonda_word;
template <gonda_word gonda_v> struct gonda_is { enum : gonda_word { gonda_value = gonda_v }; };
template <class gonda_t> gonda_t& gonda_any();

// A number is NumPy's letter for its kind, and its size from bit 8. Anything else is 0.
template <class gonda_t, bool = __is_enum(gonda_t)> struct gonda_real : gonda_is<0> {};
template <class gonda_t> struct gonda_real<gonda_t, true> : gonda_real<__underlying_type(gonda_t)> {};
#define GONDA_REAL(type, kind) \
  template <> struct gonda_real<type, false> : gonda_is<(kind) | sizeof(type) << 8> {};
#define GONDA_INTEGER(type) GONDA_REAL(signed type, 'i') GONDA_REAL(unsigned type, 'u')
GONDA_REAL(bool, 'b')
GONDA_REAL(char, '\xff' == 255 ? 'u' : 'i')
GONDA_INTEGER(char) GONDA_INTEGER(short) GONDA_INTEGER(int) GONDA_INTEGER(long) GONDA_INTEGER(long long)
GONDA_REAL(float, 'f') GONDA_REAL(double, 'f')
#ifdef GONDA_FLOAT16_CUH
GONDA_REAL(::float16, 'f')
#endif
#ifdef __CUDA_FP16_H__
GONDA_REAL(::__half, 'f')
#endif

template <class gonda_t, class = void> struct gonda_number : gonda_real<gonda_t> {};
template <class gonda_t>
struct gonda_number<gonda_t, decltype(void(gonda_any<gonda_t>().imag()))>
    : gonda_is<gonda_real<decltype(gonda_any<gonda_t>().imag())>::gonda_value == ('f' | sizeof(gonda_t) / 2 << 8)
                   ? 'c' | sizeof(gonda_t) << 8 : 0> {};

// A vector, such as int2, holds nothing but members from x, y, z and w of one type. It is that number, with bit 16.
#define GONDA_LANE(name)                                                                \
  template <class gonda_t, class = void> struct gonda_lane_##name : gonda_is<0> {};     \
  template <class gonda_t> struct gonda_lane_##name<gonda_t, decltype(void(&gonda_t::name))> \
      : gonda_real<decltype(gonda_any<gonda_t>().name)> {};
GONDA_LANE(x) GONDA_LANE(y) GONDA_LANE(z) GONDA_LANE(w)
template <class gonda_t, gonda_word gonda_x = gonda_lane_x<gonda_t>::gonda_value>
struct gonda_datum
    : gonda_is<(gonda_x >> 8) * (1 + (gonda_lane_y<gonda_t>::gonda_value == gonda_x) +
                                 (gonda_lane_z<gonda_t>::gonda_value == gonda_x) +
                                 (gonda_lane_w<gonda_t>::gonda_value == gonda_x)) == sizeof(gonda_t)
                   ? gonda_x | 1 << 16 : gonda_number<gonda_t>::gonda_value> {};

// A pointer is what it points at, with bit 17, bit 18 for const, and the alignment from bit 32.
template <class gonda_t, class = void> struct gonda_target : gonda_is<0> {};
template <class gonda_t>
struct gonda_target<gonda_t, decltype(void(sizeof(gonda_t)))>
    : gonda_is<gonda_datum<gonda_t>::gonda_value | gonda_word(alignof(gonda_t)) << 32> {};
template <> struct gonda_target<void> : gonda_is<0> {};

template <class gonda_t> struct gonda_parameter : gonda_datum<gonda_t> {};
template <class gonda_t> struct gonda_parameter<gonda_t*> : gonda_is<gonda_target<gonda_t>::gonda_value | 1 << 17> {};
template <class gonda_t> struct gonda_parameter<const gonda_t*> : gonda_is<gonda_parameter<gonda_t*>::gonda_value | 1 << 18> {};
template <class gonda_t> struct gonda_parameter<volatile gonda_t*> : gonda_parameter<gonda_t*> {};
template <class gonda_t> struct gonda_parameter<const volatile gonda_t*> : gonda_parameter<const gonda_t*> {};

// The first word says whether the rest describe a kernel. Overloading tells a kernel from a variable,
// from an absent name, and from a built-in function of the same name.
template <gonda_word... gonda_v> struct gonda_table { gonda_word gonda_words[sizeof...(gonda_v)] = {gonda_v...}; };
template <class... gonda_t> gonda_table<1, gonda_parameter<gonda_t>::gonda_value...> gonda_describe(void (*)(gonda_t...));
gonda_table<0> gonda_describe(const volatile void*);
gonda_table<0> gonda_describe(int (*)());
}  // namespace gonda_probe

// A name that was only a guess is declared here, where the user's own declaration hides it.
namespace gonda_absent {}
using namespace gonda_absent;
