// Texture fetches, by the rules of the "Texture Fetching" appendix of CUDA's programming guide.

//@ cudaTextureObject_t
typedef unsigned long long cudaTextureObject_t;

//@ tex1D tex2D tex3D
namespace __gonda {
// texture.go mirrors this.
struct Texture {
  const char* texels;
  int extent[3];
  enum { border, clamp, mirror, wrap } address[3];
  float border_color[4];
  int channels, channel_size;
  // NumPy's letter for the channels' kind: 'i', 'u' or 'f'.
  char kind;
  bool linear, normalized_coordinates, normalized_values;
};

// The hardware returns four 32-bit words, whatever type the kernel asks for.
union Word { float real; int integer; };
struct Texel { Word channels[4]; };

inline float widen_half(unsigned short h) {
  int exponent = h >> 10 & 31, fraction = h & 1023;
  float magnitude = exponent == 31 ? (fraction ? __builtin_nanf("") : __builtin_inff())
                    : exponent     ? __builtin_ldexpf(fraction + 1024, exponent - 25)
                                   : __builtin_ldexpf(fraction, -24);
  return h >> 15 ? -magnitude : magnitude;
}

inline Word read_channel(const Texture& t, const char* p) {
  Word w;
  bool is_signed = t.kind == 'i';
  if (t.channel_size == 4) w.integer = *(const int*)p;
  else if (t.kind == 'f') w.real = widen_half(*(const unsigned short*)p);
  else {
    if (t.channel_size == 2) w.integer = is_signed ? *(const short*)p : *(const unsigned short*)p;
    else w.integer = is_signed ? *(const signed char*)p : *(const unsigned char*)p;
    if (t.normalized_values) {
      float value = w.integer / float((1 << (8 * t.channel_size - is_signed)) - 1);
      w.real = value < -1 ? -1 : value;
    }
  }
  return w;
}

inline Texel read_texel(const Texture& t, const long (&index)[3], int axes) {
  Texel texel = {};
  long offset = 0;
  for (int axis = axes - 1; axis >= 0; axis--) {
    long i = index[axis], n = t.extent[axis];
    if (i < 0 || i >= n) switch (t.address[axis]) {
        case Texture::border:
          for (int c = 0; c < t.channels; c++) {
            if (t.kind == 'f' || t.normalized_values) texel.channels[c].real = t.border_color[c];
            else texel.channels[c].integer = (long)t.border_color[c];
          }
          return texel;
        case Texture::clamp: i = i < 0 ? 0 : n - 1; break;
        case Texture::wrap: i = (i % n + n) % n; break;
        case Texture::mirror:
          i = (i % (2 * n) + 2 * n) % (2 * n);
          if (i >= n) i = 2 * n - 1 - i;
      }
    offset = offset * n + i;
  }
  for (int c = 0; c < t.channels; c++) texel.channels[c] = read_channel(t, t.texels + (offset * t.channels + c) * t.channel_size);
  return texel;
}

inline Texel sample(cudaTextureObject_t handle, int axes, float x, float y, float z) {
  if (!handle) __gonda_fail("the texture handle is null");
  const Texture& t = *(const Texture*)handle;
  const float coordinates[] = {x, y, z};
  long first[3];
  float weights[3];
  for (int axis = 0; axis < axes; axis++) {
    double at = t.normalized_coordinates ? coordinates[axis] * t.extent[axis] : coordinates[axis];
    at = at != at ? 0 : at < -1e15 ? -1e15 : at > 1e15 ? 1e15 : at;
    // Texel i is centred at i + 0.5, and weights have 8 fractional bits.
    long fixed = __builtin_floor(t.linear ? (at - 0.5) * 256 + 0.5 : at * 256);
    first[axis] = fixed >> 8;
    weights[axis] = (fixed & 255) / 256.0f;
  }
  if (!t.linear) return read_texel(t, first, axes);

  Texel blend = {};
  for (int corner = 0; corner < 1 << axes; corner++) {
    long index[3];
    float weight = 1;
    for (int axis = 0; axis < axes; axis++) {
      bool far = corner >> axis & 1;
      index[axis] = first[axis] + far;
      weight *= far ? weights[axis] : 1 - weights[axis];
    }
    if (weight == 0) continue;
    Texel texel = read_texel(t, index, axes);
    for (int c = 0; c < t.channels; c++) blend.channels[c].real += weight * texel.channels[c].real;
  }
  return blend;
}

inline void unpack(float& to, const Word* from, int) { to = from->real; }
template <class T> auto unpack(T& to, const Word* from, int) -> decltype(void(to % 2)) {
  static_assert(sizeof(T) <= 4, "a texture has no such texel type");
  to = from->integer;
}
template <class T> auto unpack(T& to, const Word* from, long) -> decltype(void(to.x)) {
  constexpr int channels = sizeof(T) / sizeof(to.x);
  static_assert(channels != 3, "a texture has no such texel type");
  for (int c = 0; c < channels; c++) unpack((&to.x)[c], from + c, 0);
}
template <class T> T fetch(cudaTextureObject_t t, int axes, float x, float y, float z) {
  T result;
  unpack(result, sample(t, axes, x, y, z).channels, 0);
  return result;
}
}  // namespace __gonda

template <class T> T tex1D(cudaTextureObject_t t, float x) { return __gonda::fetch<T>(t, 1, x, 0, 0); }
template <class T> T tex2D(cudaTextureObject_t t, float x, float y) { return __gonda::fetch<T>(t, 2, x, y, 0); }
template <class T> T tex3D(cudaTextureObject_t t, float x, float y, float z) { return __gonda::fetch<T>(t, 3, x, y, z); }
template <class T> void tex1D(T* to, cudaTextureObject_t t, float x) { *to = tex1D<T>(t, x); }
template <class T> void tex2D(T* to, cudaTextureObject_t t, float x, float y) { *to = tex2D<T>(t, x, y); }
template <class T> void tex3D(T* to, cudaTextureObject_t t, float x, float y, float z) { *to = tex3D<T>(t, x, y, z); }
