//go:build linux || darwin

package host

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
)

// addKernel adds lanes elements in each thread, as generated kernels do.
func addKernel(lanes int) string {
	return fmt.Sprintf(`const int lanes = %d;
	struct Args { float *a, *b, *sum; long long n, unused[400]; };
	extern "C" __global__ void k(const Args p) {
		unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) * lanes;
		if (i >= p.n) return;
		const float *a = p.a + i, *b = p.b + i;
		float *sum = p.sum + i, x[lanes];
		for (int j = 0; j < lanes; j++) x[j] = a[j] + b[j];
		for (int j = 0; j < lanes; j++) sum[j] = x[j];
	}`, lanes)
}

const sumKernel = `struct Args { float *a, *b, *sum; long long n, unused[400]; };
	extern "C" __global__ void k(const Args p) {
		__shared__ float partial[8];
		float x = p.a[blockIdx.x * blockDim.x + threadIdx.x];
		for (int d = 16; d; d /= 2) x += __shfl_xor_sync(~0u, x, d);
		partial[threadIdx.x / 32] = x;
		__syncthreads();
		if (threadIdx.x < 8) atomicAdd(p.sum + blockIdx.x, partial[threadIdx.x]);
	}`

func BenchmarkCompile(b *testing.B) {
	r := newRig(b)
	for name, source := range map[string]driver.Source{
		"entry":   {Code: addKernel(8), Entry: "k"},
		"fibers":  {Code: sumKernel, Entry: "k"},
		"program": {Code: addKernel(8)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := r.Compile(&source)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkLaunch(b *testing.B) {
	const n = 1 << 18
	r := openRig(b, New(Options{}), 0)
	args := make([]driver.Ptr, 404)
	for i := range 3 {
		_, args[i] = array[float32](r, n)
	}
	args[3] = n
	for _, c := range []struct {
		name, code string
		blocks     int
	}{{"tiny", addKernel(1), 1}, {"scalar", addKernel(1), n / 256}, {"vector", addKernel(8), n / 256 / 8}, {"fibers", sumKernel, n / 256}} {
		k := r.entry(c.code)
		b.Run(c.name, func(b *testing.B) {
			for range b.N {
				require.NoError(b, r.stream.Launch(k, flat(c.blocks, 256), words(args...)))
			}
			require.NoError(b, r.stream.Synchronize())
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.blocks*256), "ns/thread")
		})
	}
}
