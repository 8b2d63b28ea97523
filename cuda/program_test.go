package cuda_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/nvidia"
)

var templated = cuda.Source{
	Code: `
		namespace physics { __constant__ float table[2] = {1, 2}; }
		__device__ int calls;
		template <class T> __global__ void scale(T* x, T by) { *x *= by * physics::table[1]; calls++; }`,
	Names: []string{"scale<float>", "scale<long long>", "&physics::table"},
}

func checkTemplated(t *testing.T, s *cuda.Stream, program *cuda.Program) {
	x, n := buffer(t, s, float32(3)), buffer(t, s, 3)
	scale := must(program.Kernel("scale<float>"))(t)
	require.NoError(t, scale.Launch(s, one, x, 0.5))
	assert.Equal(t, []float32{3}, read[float32](t, s, x.Memory))
	assert.ErrorIs(t, scale.Launch(s, one, n, 0.5), cuda.ErrDType)

	// Neither access is on the kernel's stream.
	other, table := newStream(t, nil), must(program.Global("physics::table"))(t)
	delay(t, other)
	require.NoError(t, cuda.Upload(other, table.At(4), []float32{10}))
	require.NoError(t, must(program.Kernel("scale<long long>"))(t).Launch(s, one, n, 2))
	assert.Equal(t, []int32{2}, read[int32](t, nil, must(program.Global("calls"))(t)))
	assert.Equal(t, []int{60}, read[int](t, s, n.Memory))
	assert.Equal(t, 8, table.Size())

	_, err := program.Kernel("missing")
	assert.ErrorContains(t, err, "missing")
	_, err = program.Global("missing")
	assert.ErrorContains(t, err, "missing")
	require.NoError(t, program.Close())
	assert.ErrorIs(t, scale.Launch(s, one, x, 1), cuda.ErrFreed)
	assert.ErrorIs(t, s.Memset(table.At(0), 0, 4), cuda.ErrFreed)
}

func TestTemplatesAndGlobals(t *testing.T) {
	d, s := start(t)
	first, second := owned(d.Compile(templated))(t), owned(d.Compile(templated))(t)
	checkTemplated(t, s, first)
	checkTemplated(t, s, second) // Each program has its own variables.
}

func TestNVCC(t *testing.T) {
	d, s := start(t)
	source := templated
	source.NVCC, source.LineInfo, source.MaxRegisters = true, true, 64
	program, err := d.Compile(source)
	if !d.IsGPU() {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		return
	}
	require.NoError(t, err)
	checkTemplated(t, s, program)
}

func TestProcessesShareTheDiskCache(t *testing.T) {
	if child.Role() == "" {
		cache := "GONDA_CACHE_DIR=" + t.TempDir()
		var racers errgroup.Group
		for range 4 {
			racers.Go(func() error { return child.Run(t, "cold", cache) })
		}
		require.NoError(t, racers.Wait())
		require.NoError(t, child.Run(t, "warm", cache))
		return
	}
	d, s := start(t)
	checkTemplated(t, s, owned(d.Compile(templated))(t))
	stats := cuda.Stats()
	assert.Equal(t, 1, stats.Compiles+stats.DiskCacheHits)
	assert.True(t, child.Role() == "cold" || stats.Compiles == 0)
}

func TestOptionsAndIncludedFiles(t *testing.T) {
	d, s := start(t)
	folder := filepath.Join(t.TempDir(), "two words")
	require.NoError(t, os.Mkdir(folder, 0o700))
	source := cuda.Source{
		Code: `#include "named.h"
			extern "C" __global__ void answer(int* out) { *out = ON_DISK + NAMED + DEFINED + OPTION; }`,
		Headers:      map[string]string{"named.h": "#include <on_disk.h>\n#define NAMED 10"},
		IncludePaths: []string{folder},
		Defines:      map[string]string{"DEFINED": "(50 + 50)"},
		Options:      []string{"-DOPTION=1000"},
		FastMath:     true, LineInfo: true, MaxRegisters: 32,
	}
	run := func(onDisk string) [2]int {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "on_disk.h"), []byte("#define ON_DISK "+onDisk+"\n"), 0o600))
		out, before := buffer(t, s, int32(0)), cuda.Stats().Compiles
		require.NoError(t, must(owned(d.Compile(source))(t).Kernel("answer"))(t).Launch(s, one, out))
		return [2]int{int(read[int32](t, s, out.Memory)[0]), cuda.Stats().Compiles - before}
	}
	assert.Equal(t, [][2]int{{1111, 1}, {1111, 0}, {1112, 1}}, [][2]int{run("1"), run("1"), run("2")})
	source.Debug = true
	assert.Equal(t, [2]int{1112, 1}, run("2"))

	source.Defines["DEFINED"] = "1\n#error"
	_, err := d.Compile(source)
	assert.ErrorIs(t, err, cuda.ErrValue)
}

func TestComplexAndFloat16(t *testing.T) {
	d, s := start(t)
	program := owned(d.Compile(cuda.Source{Code: `
		#include <cupy/complex.cuh>
		#include <cupy/float16.cuh>
		extern "C" __global__ void turn(` + cuda.Complex64.CName() + `* z, complex<double> by, ` + cuda.Float16.CName() + `* h, float16 step) {
			*z = *z * complex<float>(by);
			*h = *h + step;
		}`}))(t)
	turn, z, h := must(program.Kernel("turn"))(t), buffer(t, s, complex64(1+2i)), buffer(t, s, float16.Fromfloat32(1))
	require.NoError(t, turn.Launch(s, one, z, 1i, h, 0.5))
	assert.Equal(t, []complex64{-2 + 1i}, read[complex64](t, s, z.Memory))
	assert.Equal(t, float32(1.5), read[float16.Float16](t, s, h.Memory)[0].Float32())
	assert.ErrorIs(t, turn.Launch(s, one, z, 1, buffer(t, s, uint16(1)), 1), cuda.ErrDType)
	assert.ErrorIs(t, turn.Launch(s, one, buffer(t, s, 1.0), 1, h, 1), cuda.ErrDType)
}

func TestKernelsThatTheTextDoesNotShow(t *testing.T) {
	d, s := start(t)
	program := owned(d.Compile(cuda.Source{Code: `
		// __global__ void commented_out(int);
		#define STORE(name) extern "C" __global__ void store_##name(float* out, float value) { *out = value; }
		STORE(pasted)
		namespace hidden { STORE(nested) }`}))(t)
	out := buffer(t, s, float32(0))
	require.NoError(t, must(program.Kernel("store_pasted"))(t).Launch(s, one, out, 2))
	assert.Equal(t, []float32{2}, read[float32](t, s, out.Memory))

	nested := must(program.Kernel("store_nested"))(t) // Only its sizes can be learnt.
	assert.ErrorIs(t, nested.Launch(s, one, out, 1.5), cuda.ErrDType)
	require.NoError(t, nested.Launch(s, one, out, float32(1.5)))
	assert.Equal(t, []float32{1.5}, read[float32](t, s, out.Memory))
}

func TestACompileErrorPointsAtTheUsersLine(t *testing.T) {
	d, _ := start(t)
	_, err := d.Compile(cuda.Source{Name: "mine.cu", Code: "extern \"C\" __global__ void k() {\n  undeclared();\n"})
	var refusal *cuda.CompileError
	require.ErrorAs(t, err, &refusal)
	assert.Regexp(t, `mine\.cu[:(]2\b.*undeclared`, refusal.Log)
	assert.NotContains(t, refusal.Log, "gonda_probe")
}

func TestPTXAndCubins(t *testing.T) {
	d, s := start(t)
	fromPTX, err := d.LoadFile("testdata/store.ptx")
	if !d.IsGPU() {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		return
	}
	require.NoError(t, err)
	cubin := must(nvidia.CompileFor(10*d.Properties().Major+d.Properties().Minor, &driver.Source{
		Code: `extern "C" __global__ void store(int* out, int value) { *out = value; }`,
	}))(t).Binary
	for _, program := range []*cuda.Program{fromPTX, must(d.Load(cubin))(t)} {
		store, out := must(program.Kernel("store"))(t), buffer(t, s, int32(0))
		require.NoError(t, store.Launch(s, one, out, int32(7)))
		assert.Equal(t, []int32{7}, read[int32](t, s, out.Memory))
		assert.ErrorIs(t, store.Launch(s, one, out, 7), cuda.ErrDType)
		assert.ErrorIs(t, store.Launch(s, one, out, out), cuda.ErrDType)
		require.NoError(t, program.Close())
	}
	for _, bad := range [][]byte{[]byte(".version 7.0\nnonsense"), cubin[:len(cubin)/2]} {
		_, err := d.Load(bad)
		assert.Error(t, err)
	}
	assert.NoError(t, d.Err())
}
