package cuda_test

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
)

// requireRefusals launches with each replacement in turn, and expects the error class.
func requireRefusals(t *testing.T, s *cuda.Stream, name string, args []any, class error, replacements map[int][]any) {
	t.Helper()
	for i, values := range replacements {
		for _, value := range values {
			wrong := slices.Clone(args)
			wrong[i] = value
			assert.ErrorIs(t, kernel(t, name).Launch(s, one, wrong...), class, "argument %d as %#v", i, value)
		}
	}
}

func TestScalarsAreConvertedOrRefused(t *testing.T) {
	_, s := start(t)
	out := buffer(t, s, make([]float64, 6)...)
	args := []any{out, true, -3, 4, int8(5), 1.5, uint64(1 << 63)}
	require.NoError(t, kernel(t, "scalars").Launch(s, one, args...))
	assert.Equal(t, []float64{1, -3, 4, 5, 1.5, 1 << 63}, read[float64](t, s, out.Memory))

	requireRefusals(t, s, "scalars", args, cuda.ErrDType, map[int][]any{
		0: {1, 1.5}, 1: {1}, 2: {1.5, "1", nil}, 3: {out, 1i, [1]float64{}, new(cuda.Texture)}, 6: {out.Memory, nil},
	})
	requireRefusals(t, s, "scalars", args, cuda.ErrValue, map[int][]any{2: {128}, 4: {-1, 1 << 16}, 6: {-1}})
	assert.ErrorContains(t, kernel(t, "scalars").Launch(s, one, args[:6]...), "takes 7 arguments, not 6")
	assert.EqualError(t, kernel(t, "axpy").Launch(s, one, 1, out, nil, 0),
		"argument 2 of kernel axpy: the kernel takes a pointer to float, not an array of float64")
}

func TestVectorsAndStructs(t *testing.T) {
	_, s := start(t)
	type particle struct {
		x    float32
		id   int32
		mass float64
	}
	out := buffer(t, s, make([]float64, 8)...)
	args := []any{out, 2, [2]int32{3, 4}, 5 + 6i, particle{7, 8, 9}}
	require.NoError(t, kernel(t, "composites").Launch(s, one, args...))
	assert.Equal(t, []float64{2, 3, 4, 5, 6, 7, 8, 9}, read[float64](t, s, out.Memory))
	assert.NoError(t, kernel(t, "composites").Launch(s, one, out, 1, struct{ X, Y int32 }{}, [2]float64{}, particle{}))

	requireRefusals(t, s, "composites", args, cuda.ErrDType, map[int][]any{
		2: {[2]float32{}, [2]int{}, [3]int32{}, int64(1), complex64(1)},
		4: {5 + 6i, [1]float64{}, &particle{}, "sixteen bytes", struct{ p, q *int }{}},
	})
}

func TestPointerArguments(t *testing.T) {
	_, s := start(t)
	out, quad := buffer(t, s, float32(0)), buffer(t, s, float32(0), 1, 2, 3, 4, 5, 6, 7)
	changed := func(v cuda.View, change func(*cuda.View)) cuda.View {
		change(&v)
		return v
	}
	for want, args := range map[float32][]any{
		-1: {out, quad, nil},
		3:  {out.Memory, changed(quad, func(v *cuda.View) { v.ReadOnly = true }), buffer(t, s, int8(1))},
		7:  {out, changed(quad, func(v *cuda.View) { v.Offset, v.Shape = 4, []int{4} }), quad.Memory.At(1)},
	} {
		require.NoError(t, kernel(t, "pointers").Launch(s, one, args...))
		assert.Equal(t, []float32{want}, read[float32](t, s, out.Memory))
	}
	require.NoError(t, kernel(t, "pointers").Launch(s, one, out, must(quad.Memory.At(16).Address())(t), out))
	assert.Equal(t, []float32{7}, read[float32](t, s, out.Memory))

	freed := buffer(t, s, float32(0))
	freed.Memory.Free()
	for class, replacements := range map[error]map[int][]any{
		cuda.ErrFreed: {0: {freed}},
		cuda.ErrDType: {0: {buffer(t, s, int32(0)), []float32{1}}, 1: {buffer(t, s, 0.0, 0)}},
		cuda.ErrShape: {1: {changed(quad, func(v *cuda.View) { v.Shape, v.Strides = []int{4}, []int{2} })}},
		cuda.ErrValue: {0: {changed(out, func(v *cuda.View) { v.ReadOnly = true }), cuda.View{}}, 1: {quad.Memory.At(4)}},
		cuda.ErrIndex: {1: {
			quad.Memory.At(48), changed(quad, func(v *cuda.View) { v.Offset = 4 }),
			changed(quad, func(v *cuda.View) { v.Strides = []int{math.MinInt} }),
		}},
	} {
		requireRefusals(t, s, "pointers", []any{out, quad, nil}, class, replacements)
	}
}

func TestAShapeIsCoveredOnce(t *testing.T) {
	_, s := start(t)
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 30 {
		extents := []int{1, 1, 1}
		shape := extents[round%3:]
		for i := range shape {
			shape[i] = 1 + random.IntN([]int{3, 40}[random.IntN(2)])
		}
		config := over(shape...)
		if round%5 == 0 {
			config.Block = cuda.Dim3{3, 5}
		}
		size := extents[0] * extents[1] * extents[2]
		counts := buffer(t, s, make([]int32, size)...)
		require.NoError(t, kernel(t, "visit").Launch(s, config, counts, extents[0], extents[1], extents[2]))
		require.True(t, slices.Equal(slices.Repeat([]int32{1}, size), read[int32](t, s, counts.Memory)), "%+v", config)
	}
}

func TestGeometryIsChecked(t *testing.T) {
	d, s := start(t)
	visit, before := kernel(t, "visit"), cuda.Stats().Launches
	assert.NoError(t, visit.Launch(s, over(3, 0), nil, 1, 3, 0))
	for _, config := range []cuda.LaunchConfig{
		{}, {Grid: cuda.Dim3{1}}, {Grid: cuda.Dim3{1}, Block: cuda.Dim3{65}}, {Grid: cuda.Dim3{1, 65536}, Block: cuda.Dim3{1}},
		{Grid: cuda.Dim3{1, -1}, Block: cuda.Dim3{1}}, {Grid: cuda.Dim3{1}, Shape: []int{1}}, over(1, 1, 1, 1), over(1 << 50),
		{Shape: []int{1}, SharedBytes: -1}, {Shape: []int{1}, SharedBytes: mib},
	} {
		assert.ErrorIs(t, visit.Launch(s, config, nil, 0, 0, 0), cuda.ErrValue, "%+v", config)
	}
	assert.Equal(t, before, cuda.Stats().Launches)

	x := buffer(t, s, float32(1), 2)
	err := kernel(t, "axpy").Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{2}, Block: cuda.Dim3{1}, Cooperative: true}, 1, x, x, 2)
	if d.IsGPU() {
		assert.NoError(t, err)
		assert.Equal(t, []float32{2, 4}, read[float32](t, s, x.Memory))
	} else {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
}

func TestLargeSharedMemoryAndAttributes(t *testing.T) {
	d, s := start(t)
	const n = 15 << 10 // 60 KB
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i)
	}
	reverse, x := kernel(t, "reverse"), buffer(t, s, values...)
	require.NoError(t, reverse.SetSharedCarveout(100))
	require.NoError(t, reverse.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{1}, Block: cuda.Dim3{64}, SharedBytes: 4 * n}, x, n))
	slices.Reverse(values)
	assert.True(t, slices.Equal(values, read[int32](t, s, x.Memory)))

	a := must(reverse.Attributes())(t)
	assert.Equal(t, []int{4 * n, 100}, []int{a.MaxDynamicSharedBytes, a.SharedCarveout})
	assert.Equal(t, 64, must(kernel(t, "visit").Attributes())(t).MaxThreadsPerBlock)
	assert.Equal(t, d.IsGPU(), a.Registers > 0)
	assert.Equal(t, 10*d.Properties().Major+d.Properties().Minor, a.BinaryVersion)
	assert.ErrorIs(t, reverse.SetSharedCarveout(101), cuda.ErrValue)
	assert.Same(t, d, reverse.Device())
}

// BenchmarkRawLaunch's two results differ by what gonda adds to the driver's call.
func BenchmarkRawLaunch(b *testing.B) {
	s := newStream(b, nil)
	x, y := buffer(b, s, float32(1)), buffer(b, s, float32(1))
	run := func(b *testing.B, launch, synchronize func() error) {
		b.ReportAllocs()
		for b.Loop() {
			if err := launch(); err != nil {
				b.Fatal(err)
			}
		}
		require.NoError(b, synchronize())
	}
	b.Run("gonda", func(b *testing.B) {
		axpy := kernel(b, "axpy")
		run(b, func() error { return axpy.Launch(s, one, 0.5, &x, &y, 1) }, s.Synchronize)
	})
	b.Run("driver", func(b *testing.B) {
		require.NoError(b, (*device.Device)(s.Device()).Use(func(d driver.Device) error {
			module := owned(d.Load(must(d.Compile(&driver.Source{Name: "kernels.cu", Code: kernelsCode}))(b).Binary))(b)
			axpy, stream := must(module.Function("axpy"))(b), owned(d.NewStream(0, false))(b)
			config := driver.LaunchConfig{Grid: [3]int{1, 1, 1}, Block: [3]int{1, 1, 1}}
			args := must(binary.Append(nil, binary.LittleEndian, []uint64{
				uint64(math.Float32bits(0.5)), uint64(must(x.Memory.At(0).Address())(b)), uint64(must(y.Memory.At(0).Address())(b)), 1,
			}))(b)
			run(b, func() error { return stream.Launch(axpy, &config, args[:28]) }, stream.Synchronize)
			return nil
		}))
	})
}
