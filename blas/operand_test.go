package blas

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/layout"
)

func defaultStream(t testing.TB) *cuda.Stream {
	s, err := cuda.DefaultStream()
	require.NoError(t, err)
	return s
}

// encode gives values as a dtype's bytes. Real dtypes drop the imaginary part.
func encode(t testing.TB, d dtype.DType, values []complex128) (data []byte) {
	for _, v := range values {
		element := map[dtype.DType]any{
			dtype.Float16: float16.Fromfloat32(float32(real(v))), dtype.Float32: float32(real(v)), dtype.Float64: real(v),
			dtype.Complex64: complex64(v), dtype.Complex128: v,
		}[d]
		var err error
		data, err = binary.Append(data, binary.NativeEndian, element)
		require.NoError(t, err)
	}
	return data
}

// upload returns a contiguous view of new memory that holds the values.
func upload(t testing.TB, s *cuda.Stream, d dtype.DType, values []complex128, shape ...int) cuda.View {
	data := encode(t, d, values)
	m, err := (*device.Stream)(s).Alloc(len(data))
	require.NoError(t, err)
	t.Cleanup(m.Free)
	require.NoError(t, (*device.Stream)(s).Upload(m, 0, data))
	return cuda.View{Memory: (*cuda.Memory)(m), DType: d, Shape: shape, Strides: layout.Contiguous(shape).Strides}
}

// download returns all of a view's memory, whatever its layout.
func download(t testing.TB, s *cuda.Stream, v cuda.View) []complex128 {
	data := make([]byte, memory(&v).Size())
	require.NoError(t, (*device.Stream)(s).Download(data, memory(&v), 0))
	values := make([]complex128, 0, len(data))
	for element := range slices.Chunk(data, v.DType.Size()) {
		var parts [2]float64
		for i, part := range slices.Collect(slices.Chunk(element, v.DType.Real().Size())) {
			switch len(part) {
			case 2:
				parts[i] = float64(float16.Frombits(binary.NativeEndian.Uint16(part)).Float32())
			case 4:
				parts[i] = float64(math.Float32frombits(binary.NativeEndian.Uint32(part)))
			default:
				parts[i] = math.Float64frombits(binary.NativeEndian.Uint64(part))
			}
		}
		values = append(values, complex(parts[0], parts[1]))
	}
	return values
}

func filled(n int, value complex128) []complex128 { return slices.Repeat([]complex128{value}, n) }

func diagonal(n, value int) []complex128 {
	values := filled(n*n, 0)
	for i := range n {
		values[i*(n+1)] = complex(float64(value), 0)
	}
	return values
}

// positions lists where a view's elements lie, in C order.
func positions(v cuda.View) []int {
	all := []int{v.Offset}
	for axis, extent := range v.Shape {
		var next []int
		for _, p := range all {
			for i := range extent {
				next = append(next, p+i*v.Strides[axis])
			}
		}
		all = next
	}
	return all
}

// randomOperand has an accepted layout over small integers, which every dtype multiplies exactly.
func randomOperand(t *testing.T, rng *rand.Rand, d dtype.DType, shape []int, input bool) (cuda.View, []complex128) {
	// The axes from the innermost out: usually in C order, so that they merge and fold.
	n := len(shape)
	order := make([]int, n)
	for i := range order {
		order[i] = n - 1 - i
	}
	if rng.IntN(3) == 0 {
		order[0], order[1] = order[1], order[0]
	}
	if rng.IntN(3) == 0 {
		rng.Shuffle(n-1, func(i, j int) { order[i+1], order[j+1] = order[j+1], order[i+1] })
	}
	strides, offset, size := make([]int, n), rng.IntN(3), 1
	for _, axis := range order {
		extent := max(shape[axis], 1)
		strides[axis] = size
		size *= extent
		if rng.IntN(5) == 0 {
			size += 1 + rng.IntN(3)
		}
		switch choice := rng.IntN(8); {
		case shape[axis] == 1:
			strides[axis] = rng.IntN(7) - 3
		case axis >= n-2:
		case choice == 0:
			offset += (extent - 1) * strides[axis]
			strides[axis] *= -1
		case choice == 1 && input:
			strides[axis] = 1
		case choice < 5 && input:
			strides[axis] = 0
		}
	}
	values := make([]complex128, size+2)
	for i := range values {
		values[i] = complex(float64(rng.IntN(9)-4), 0)
		if d.Kind() == dtype.Complex {
			values[i] += complex(0, float64(rng.IntN(9)-4))
		}
	}
	v := upload(t, defaultStream(t), d, values)
	v.Shape, v.Strides, v.Offset = shape, strides, offset
	return v, values
}
