package ndarray_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/x448/float16"

	nd "github.com/gonda/gonda/ndarray"
)

// Every text here is what NumPy 2.5's str gives.
func TestPrintingMatchesNumPy(t *testing.T) {
	nan, inf, half := math.NaN(), math.Inf(1), float16.Fromfloat32
	halves := arrayOf(t, []float16.Float16{half(0.1), half(3.14159), half(0.015625)})
	wrapping := make([]int, 30)
	for i := range wrapping {
		wrapping[i] = -7 * i
	}
	for _, row := range []struct {
		e    nd.Expr
		want string
	}{
		{arrayOf(t, []float64{0, 0.5, -2, 100, nan, -inf}, 2, 3).Expr, "[[  0.    0.5  -2. ]\n [100.    nan  -inf]]"},
		{arrayOf(t, []float64{1e-5, 1.5, 1e120}).Expr, "[1.0e-005 1.5e+000 1.0e+120]"},
		{arrayOf(t, []float64{1.0 / 3, 2}).Expr, "[0.33333333 2.        ]"},
		{arrayOf(t, []float32{0.1, 1e6}).Expr, "[1.e-01 1.e+06]"},
		{halves.Slice(nd.To(2)), "[0.1  3.14]"},
		{halves.Slice(2), "0.01563"},
		{arrayOf(t, []complex128{1 + 2i, -0.5 - 0.25i, complex(nan, inf)}).Expr, "[ 1. +2.j   -0.5-0.25j  nan +infj]"},
		{arrayOf(t, []bool{true, true}).Expr, "[ True  True]"},
		{arrayOf(t, []uint64{math.MaxUint64, 0}).Expr, "[18446744073709551615                    0]"},
		{arrayOf(t, []float64{1e16}).Slice(0), "1e+16"},
		{arrayOf(t, []complex128{2i}).Slice(0), "2j"},
		{counting(t, 2, 0).Expr, "[]"},
		{counting(t, 2, 2, 2).Expr, "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]"},
		{arrayOf(t, wrapping).Expr, `[   0   -7  -14  -21  -28  -35  -42  -49  -56  -63  -70  -77  -84  -91
  -98 -105 -112 -119 -126 -133 -140 -147 -154 -161 -168 -175 -182 -189
 -196 -203]`},
		{counting(t, 100, 20).Expr, `[[   0    1    2 ...   17   18   19]
 [  20   21   22 ...   37   38   39]
 [  40   41   42 ...   57   58   59]
 ...
 [1940 1941 1942 ... 1957 1958 1959]
 [1960 1961 1962 ... 1977 1978 1979]
 [1980 1981 1982 ... 1997 1998 1999]]`},
	} {
		assert.Equal(t, row.want, row.e.String())
	}
}

func TestPrintingComputesOnlyWhatItShows(t *testing.T) {
	assert.Equal(t, "[1 1 1 ... 1 1 1]", nd.Ones(nd.Int64, 1<<50).String())
	assert.Contains(t, nd.Ones(nd.Int64, slices.Repeat([]int{2}, 32)...).String(), "even a summary")
}

func TestErrorsPrintAsText(t *testing.T) {
	x := counting(t, 3)
	assert.Equal(t, "<error: sum of shape (3,): axis 1 is out of range for 1 axes>", x.Sum(1).String())
	assert.Contains(t, nd.Expr{}.String(), "zero value")
	x.Free()
	assert.Regexp(t, "^<error: .*free", x.String())
}
