// Package sample makes and reads back the arrays that linalg's and fft's tests use.
package sample

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/ndarray"
)

var inexact = []ndarray.DType{ndarray.Float32, ndarray.Complex128, ndarray.Float64, ndarray.Complex64}

// DTypes returns the dtypes for a test's case number i: one in turn, or all four in a long run or on a GPU.
func DTypes(i int) []ndarray.DType {
	if os.Getenv("GONDA_TEST_LONG") == "1" || os.Getenv("GONDA_DEVICE") == "cuda" {
		return inexact
	}
	return inexact[i%4:][:1]
}

// Epsilon returns a dtype's machine epsilon.
func Epsilon(d ndarray.DType) float64 {
	if d.Real() == ndarray.Float32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Values returns count numbers, with parts in [-1, 1), that a dtype holds exactly.
func Values(seed uint64, d ndarray.DType, count int) []complex128 {
	random := rand.New(rand.NewPCG(seed, uint64(count)))
	part := func() float64 { return float64(random.IntN(1<<13))/(1<<12) - 1 }
	values := make([]complex128, count)
	for i := range values {
		if values[i] = complex(part(), 0); d != d.Real() {
			values[i] += complex(0, part())
		}
	}
	return values
}

func mapped[A, B any](from []A, f func(A) B) []B {
	to := make([]B, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}

// Upload returns an array that is freed when the test ends.
func Upload(t testing.TB, d ndarray.DType, values []complex128, shape ...int) *ndarray.Array {
	t.Helper()
	var a *ndarray.Array
	var err error
	switch d {
	case ndarray.Float32:
		a, err = ndarray.FromSlice(mapped(values, func(z complex128) float32 { return float32(real(z)) }), shape...)
	case ndarray.Float64:
		a, err = ndarray.FromSlice(mapped(values, func(z complex128) float64 { return real(z) }), shape...)
	case ndarray.Complex64:
		a, err = ndarray.FromSlice(mapped(values, func(z complex128) complex64 { return complex64(z) }), shape...)
	default:
		a, err = ndarray.FromSlice(values, shape...)
	}
	require.NoError(t, err)
	t.Cleanup(a.Free)
	return a
}

// Download runs some expressions together and returns their elements.
func Download(t testing.TB, exprs ...ndarray.Expr) [][]complex128 {
	t.Helper()
	arrays, results := make([]*ndarray.Array, len(exprs)), make([]ndarray.Result, len(exprs))
	for i, e := range exprs {
		results[i] = e.Into(&arrays[i])
	}
	require.NoError(t, ndarray.Run(results...))
	return mapped(arrays, func(a *ndarray.Array) []complex128 {
		defer a.Free()
		switch a.DType() {
		case ndarray.Float32:
			return read(t, a, func(x float32) complex128 { return complex(float64(x), 0) })
		case ndarray.Complex64:
			return read(t, a, func(z complex64) complex128 { return complex128(z) })
		case ndarray.Complex128:
			return read(t, a, func(z complex128) complex128 { return z })
		}
		return read(t, a, func(x float64) complex128 { return complex(x, 0) })
	})
}

func read[T ndarray.Element](t testing.TB, a *ndarray.Array, widen func(T) complex128) []complex128 {
	values, err := ndarray.ToSlice[T](a)
	require.NoError(t, err)
	return mapped(values, widen)
}
