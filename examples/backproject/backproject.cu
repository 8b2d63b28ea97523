// Smears each row of the sinogram back across an n x n image, along the rays that measured it.
// The texture interpolates between detectors, and reads zero beyond the last one.
extern "C" __global__ void backproject(cudaTextureObject_t sinogram, const float2* directions, int angles,
                                       int detectors, float* image, int n) {
    const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || column >= n) return;
    const float x = column - 0.5f * (n - 1), y = row - 0.5f * (n - 1);

    float sum = 0;
    for (int a = 0; a < angles; a++) {
        // Texel i is centred at i + 0.5.
        const float detector = x * directions[a].x + y * directions[a].y + 0.5f * detectors;
        sum += tex2D<float>(sinogram, detector, a + 0.5f);
    }
    image[row * n + column] = sum * 3.14159265f / angles;
}
