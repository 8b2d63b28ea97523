//go:build linux || darwin

package host

import (
	"errors"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

func newArray[T dtype.Element](r *rig, channels int, extent [3]int, texels ...T) driver.TexelArray {
	a, err := r.NewTexelArray(driver.TexelFormat{DType: dtype.For[T](), Channels: channels, Extent: extent})
	require.NoError(r, err)
	r.Cleanup(func() { require.NoError(r, a.Close()) })
	box := [3]int{extent[0], max(extent[1], 1), max(extent[2], 1)}
	require.NoError(r, r.stream.CopyTexels(&driver.TexelCopy{Array: a, ToArray: true, Extent: box, Host: unsafe.Pointer(&texels[0])}))
	return a
}

func TestTextures(t *testing.T) {
	r := newRig(t)
	m := r.module(`
		#define KERNEL(name) extern "C" __global__ void name(cudaTextureObject_t t, float4* p)
		KERNEL(line) { p += threadIdx.x; p->x = tex1D<float>(t, p->x); }
		KERNEL(plane) { p += threadIdx.x; tex2D(&p->x, t, p->x, p->y); }
		KERNEL(cube) { p += threadIdx.x; p->x = tex3D<float>(t, p->x, p->y, p->z); }
		KERNEL(second) { p += threadIdx.x; p->x = tex1D<float2>(t, p->x).y; }
		KERNEL(last_byte) { p += threadIdx.x; p->x = tex1D<char4>(t, p->x).w; }`)
	type point [4]float32
	points, p := array[point](r, 100)
	sampleAt := func(kernel string, a driver.TexelArray, s driver.Sampling, at ...point) (values []float32) {
		texture, err := r.NewTexture(a, s)
		require.NoError(t, err)
		copy(points, at)
		r.run(r.function(m, kernel), flat(1, len(at)), driver.Ptr(texture.Handle()), p)
		require.NoError(t, texture.Close())
		for i := range at {
			values = append(values, points[i][0])
		}
		return values
	}
	sample := func(kernel string, a driver.TexelArray, s driver.Sampling, xs ...float32) []float32 {
		at := make([]point, len(xs))
		for i, x := range xs {
			at[i][0] = x
		}
		return sampleAt(kernel, a, s, at...)
	}

	line := newArray[float32](r, 1, [3]int{4}, 10, 20, 30, 40)
	assert.Equal(t, []float32{0, 10, 10, 40, 0, 0}, sample("line", line, driver.Sampling{}, -0.1, 0, 0.99, 3.99, 4, 1e30))
	assert.Equal(t, []float32{10, 15, 10 + 10*85.0/256}, sample("line", line, driver.Sampling{Linear: true}, 0.5, 1, 0.5+1.0/3))
	for mode, want := range map[driver.AddressMode][]float32{
		driver.Border: {2, 2, 6, 21, 2}, driver.Clamp: {10, 10, 10, 40, 40}, driver.Mirror: {20, 10, 10, 40, 30}, driver.Wrap: {30, 40, 25, 25, 20},
	} {
		s := driver.Sampling{Address: [3]driver.AddressMode{mode}, BorderColor: [4]float32{2}, Linear: true, NormalizedCoordinates: true}
		assert.Equal(t, want, sample("line", line, s, -0.375, -0.125, 0, 1, 1.375), mode)
	}

	// Interpolation reproduces a linear function wherever the weights are exact.
	ramp := make([]float32, 3*4*5)
	for i := range ramp {
		ramp[i] = float32(i)
	}
	random := rand.New(rand.NewPCG(9, 10))
	var at []point
	var inPlane, inCube []float32
	for range 100 {
		x, y, z := float32(random.IntN(33))/16, float32(random.IntN(49))/16, float32(random.IntN(65))/16
		at, inPlane, inCube = append(at, point{x + 0.5, y + 0.5, z + 0.5}), append(inPlane, x+3*y), append(inCube, x+3*y+12*z)
	}
	assert.Equal(t, inPlane, sampleAt("plane", newArray(r, 1, [3]int{3, 4}, ramp...), driver.Sampling{Linear: true}, at...))
	assert.Equal(t, inCube, sampleAt("cube", newArray(r, 1, [3]int{3, 4, 5}, ramp...), driver.Sampling{Linear: true}, at...))

	normalized := driver.Sampling{NormalizedValues: true}
	halves := newArray(r, 2, [3]int{2}, 0, float16.Fromfloat32(-1.5), 0, 1)
	assert.Equal(t, []float32{-1.5, 0x1p-24}, sample("second", halves, driver.Sampling{}, 0, 1))
	assert.Equal(t, []float32{0.2, 1}, sample("line", newArray[uint8](r, 1, [3]int{2}, 51, 255), normalized, 0, 1))
	assert.Equal(t, []float32{-1, 1}, sample("line", newArray[int16](r, 1, [3]int{2}, -32768, 32767), normalized, 0, 1))
	assert.Equal(t, []float32{-4}, sample("last_byte", newArray[int8](r, 4, [3]int{1}, 1, 2, 3, -4), driver.Sampling{}, 0))
}

func TestTexelCopies(t *testing.T) {
	r := newRig(t)
	a := newArray(r, 2, [3]int{3, 2, 2}, make([]uint16, 24)...)
	column, p := array[uint16](r, 4)
	copy(column, []uint16{1, 2, 3, 4})
	got := make([]uint16, 8)
	require.NoError(t, errors.Join(
		r.stream.CopyTexels(&driver.TexelCopy{Array: a, ToArray: true, Origin: [3]int{2, 1, 0}, Extent: [3]int{1, 1, 2}, Device: p}),
		r.stream.CopyTexels(&driver.TexelCopy{Array: a, Origin: [3]int{1, 0, 1}, Extent: [3]int{2, 2, 1}, Host: unsafe.Pointer(&got[0])}),
		r.stream.Synchronize()))
	assert.Equal(t, []uint16{0, 0, 0, 0, 0, 0, 3, 4}, got)

	assert.ErrorIs(t, r.stream.CopyTexels(&driver.TexelCopy{Array: a, Origin: [3]int{2}, Extent: [3]int{2, 1, 1}, Device: p}), errs.Value)
	assert.ErrorIs(t, r.stream.CopyTexels(&driver.TexelCopy{Array: a, Extent: [3]int{3, 1, 1}, Device: p}), errs.Value)
	for _, s := range []driver.Sampling{{Linear: true}, {Address: [3]driver.AddressMode{driver.Wrap}}} {
		_, err := r.NewTexture(a, s)
		assert.ErrorIs(t, err, errs.Value)
	}
	for _, extent := range [][3]int{{}, {-1}, {1, 0, 1}, {1 << 20}} {
		_, err := r.NewTexelArray(driver.TexelFormat{DType: dtype.Float32, Channels: 1, Extent: extent})
		assert.ErrorIs(t, err, errs.Value, extent)
	}
	_, err := r.NewTexelArray(driver.TexelFormat{DType: dtype.Float64, Channels: 1, Extent: [3]int{1}})
	assert.ErrorIs(t, err, errs.DType)
}
