//go:build linux || darwin

package host

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

func testdata(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func volume(extent [3]int) int { return extent[0] * extent[1] * extent[2] }

func TestEveryThreadRunsOnce(t *testing.T) {
	r := newRig(t)
	k := r.entry(`
		unsigned flat(uint3 i, dim3 n) { return i.x + n.x * (i.y + n.y * i.z); }
		extern "C" __global__ void k(unsigned* out) {
			unsigned i = flat(blockIdx, gridDim) * blockDim.x * blockDim.y * blockDim.z + flat(threadIdx, blockDim);
			out[i] += i + 1;
		}`)
	out, p := array[uint32](r, 1<<20)
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		var config driver.LaunchConfig
		for axis := range 3 {
			config.Grid[axis], config.Block[axis] = 1+random.IntN(9), 1+random.IntN(9)
		}
		want := make([]uint32, volume(config.Grid)*volume(config.Block)+1)
		for i := range len(want) - 1 {
			want[i] = uint32(i + 1)
		}
		clear(out)
		r.run(k, &config, p)
		require.Equal(t, want, out[:len(want)], "%+v", config)
	}
}

func TestThreadsCooperate(t *testing.T) {
	r := newRig(t)
	m := r.module(testdata(t, "cooperation.cu"))
	finished, p := array[uint32](r, 1)
	for _, name := range []string{"barriers", "early_returns", "shuffles", "votes", "dynamic_shared"} {
		for _, block := range [][3]int{{1, 1, 1}, {32, 1, 1}, {45, 1, 1}, {5, 7, 3}, {1, 64, 1}, {256, 1, 1}, {32, 32, 1}} {
			finished[0] = 0
			config := &driver.LaunchConfig{Grid: [3]int{35, 1, 1}, Block: block, SharedBytes: 4096}
			r.run(r.function(m, name), config, p)
			assert.EqualValues(t, 35*volume(block), finished[0], "%s %v", name, block)
		}
	}
}

func TestABlockMayWaitForAnEarlierOne(t *testing.T) {
	r := newRig(t)
	k := r.entry(`extern "C" __global__ void k(int* sums) {
		while (!__ldcv(sums + blockIdx.x)) {}
		sums[blockIdx.x + 1] = sums[blockIdx.x] + 1;
		__threadfence();
	}`)
	sums, p := array[int32](r, 101)
	sums[0] = 1
	r.run(k, flat(100, 1), p)
	assert.EqualValues(t, 101, sums[100])
}

func TestAFaultLosesTheDevice(t *testing.T) {
	image, err := newRig(t).Compile(&driver.Source{Name: "faults.cu", Code: `
		extern "C" __global__ void asserts() { __syncthreads(); assert(threadIdx.x != 40); __syncthreads(); }
		extern "C" __global__ void traps() { __trap(); }
		extern "C" __global__ void hangs() { threadIdx.x ? __syncthreads() : __syncwarp(); }
		extern "C" __global__ void strays() { __syncwarp(1); }
		extern "C" __global__ void works() { assert(__syncthreads_count(1) == 64); }`})
	require.NoError(t, err)
	load := func() (*rig, driver.Module) {
		r := newRig(t)
		m, err := r.Load(image.Binary)
		require.NoError(t, err)
		r.Cleanup(func() { require.NoError(t, m.Close()) })
		return r, m
	}
	for name, cause := range map[string]string{
		"asserts": "thread [40,0,0]: faults.cu:2: assertion `threadIdx.x != 40` failed",
		"traps":   "trap", "hangs": "deadlock", "strays": "missing from the mask",
	} {
		r, m := load()
		dropped, p := array[byte](r, 1)
		release := r.hold(r.stream)
		require.NoError(t, r.stream.Launch(r.function(m, name), flat(9, 64), nil))
		require.NoError(t, r.stream.Memset(p, 1, 1))
		var seen error
		require.NoError(t, r.stream.Callback(func(err error) { seen = err }))
		release()
		syncErr := r.stream.Synchronize()
		_, allocErr := r.Alloc(1)
		for _, err := range []error{syncErr, seen, allocErr, r.Err(), r.Synchronize(), r.stream.Memset(p, 1, 1)} {
			assert.ErrorIs(t, err, driver.ErrContextLost)
			assert.ErrorContains(t, err, "kernel "+name)
			assert.ErrorContains(t, err, cause)
		}
		assert.Zero(t, dropped[0])

		// The abandoned workers serve other devices.
		r, m = load()
		r.run(r.function(m, "works"), flat(9, 64))
	}
}

func TestLaunchRefusesWhatCUDAWould(t *testing.T) {
	r := newRig(t)
	k := r.entry(`extern "C" __global__ void __launch_bounds__(512, 2) k(int* p) {}`)
	with := func(change func(*driver.LaunchConfig)) error {
		config := flat(1, 1)
		change(config)
		return r.stream.Launch(k, config, words(0))
	}
	large := func(c *driver.LaunchConfig) { c.SharedBytes = 100 << 10 }
	for i, change := range []func(*driver.LaunchConfig){
		func(c *driver.LaunchConfig) { c.Grid[0] = 0 },
		func(c *driver.LaunchConfig) { c.Grid[1] = 65536 },
		func(c *driver.LaunchConfig) { c.Block[2] = 65 },
		func(c *driver.LaunchConfig) { c.Block = [3]int{27, 19, 1} },
		large,
	} {
		assert.ErrorIs(t, with(change), errs.Value, i)
	}
	assert.ErrorIs(t, with(func(c *driver.LaunchConfig) { c.Cooperative = true }), errors.ErrUnsupported)
	assert.ErrorIs(t, r.stream.Launch(k, flat(1, 1), make([]byte, 7)), errs.Value)
	assert.ErrorIs(t, newRig(t).stream.Launch(k, flat(1, 1), words(0)), errs.Device)

	assert.ErrorIs(t, k.SetAttribute(driver.MaxDynamicSharedBytes, 1<<20), errs.Value)
	assert.ErrorIs(t, k.SetAttribute(driver.Registers, 1), errs.Value)
	require.NoError(t, k.SetAttribute(driver.MaxDynamicSharedBytes, 100<<10))
	assert.NoError(t, with(large))
	for attribute, want := range map[driver.Attribute]int{driver.MaxThreadsPerBlock: 512, driver.MaxDynamicSharedBytes: 100 << 10, driver.Registers: 0} {
		got, err := k.Attribute(attribute)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestLaunchCopiesItsArguments(t *testing.T) {
	r := newRig(t)
	out, p := array[int64](r, 500)
	// A thread may change its own copy of a parameter that is not const.
	for qualifier, body := range map[string]string{"const __grid_constant__": "", "": "a.values[499 - i] = 0;"} {
		k := r.entry(fmt.Sprintf(`struct alignas(32) A { long long *out, values[503]; };
			extern "C" __global__ void k(%s A a) { int i = threadIdx.x; a.out[i] = a.values[i]; %s }`, qualifier, body))
		args, want := make([]driver.Ptr, 504), make([]int64, 500)
		for i := range want {
			args[0], args[i+1], want[i] = p, driver.Ptr(3*i), int64(3*i)
		}
		clear(out)
		release := r.hold(r.stream)
		require.NoError(t, r.stream.Launch(k, flat(1, 500), words(args...)))
		clear(args)
		release()
		require.NoError(t, r.stream.Synchronize())
		assert.Equal(t, want, out)
	}
}
