extern "C" {

__global__ void nothing() {}

__global__ void axpy(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void scalars(double* out, bool a, signed char b, double c, unsigned short d, float e, unsigned long long f) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f;
}

struct Particle { float x; int id; double mass; };
enum Side : short { left = 1, right = 2 };

__global__ void composites(double* out, Side side, int2 pair, double2 z, Particle p) {
  out[0] = side, out[1] = pair.x, out[2] = pair.y, out[3] = z.x, out[4] = z.y, out[5] = p.x, out[6] = p.id, out[7] = p.mass;
}

__global__ void pointers(float* out, const float4* quad, const void* anything) {
  *out = anything ? quad->w : -1;
}

__global__ void __launch_bounds__(64) visit(int* counts, int depth, int height, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < width && y < height && z < depth) atomicAdd(&counts[(z * height + y) * width + x], 1);
}

__global__ void reverse(int* values, int n) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) values[i] = staged[n - 1 - i];
}

// A GPU makes an illegal access here. The CPU, which cannot survive one, traps.
__global__ void guilty(int* nowhere) {
#ifdef __CUDA_ARCH__
  *nowhere = 1;
#else
  __trap();
#endif
}

__global__ void sample1(float* out, cudaTextureObject_t t, float x) { *out = tex1D<float>(t, x); }
__global__ void sample2(float* out, cudaTextureObject_t t, float x, float y) { *out = tex2D<float>(t, x, y); }
__global__ void sample3(float* out, cudaTextureObject_t t, float x, float y, float z) { *out = tex3D<float>(t, x, y, z); }
__global__ void sample_int(int* out, cudaTextureObject_t t, float x) { *out = tex1D<int>(t, x); }
__global__ void sample_color(float4* out, cudaTextureObject_t t, float x, float y) { *out = tex2D<float4>(t, x, y); }

}
