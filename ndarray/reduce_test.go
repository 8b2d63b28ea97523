package ndarray_test

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	nd "github.com/gonda/gonda/ndarray"
)

func TestReductionsAgreeWithGonum(t *testing.T) {
	const rows, columns = 7, 65
	random, data := rand.New(rand.NewPCG(3, 4)), make([]float64, rows*columns)
	for i := range data {
		data[i] = 3 * random.NormFloat64()
	}
	x := arrayOf(t, data, rows, columns)
	for name, row := range map[string]struct {
		e    nd.Expr
		want func([]float64) float64
	}{
		"std":       {x.StdDDOF(1, -1), func(v []float64) float64 { return stat.StdDev(v, nil) }},
		"logsumexp": {x.LogSumExp(1), floats.LogSumExp},
		"norm":      {x.VectorNorm(1.5, 1), func(v []float64) float64 { return floats.Norm(v, 1.5) }},
	} {
		got, err := nd.ToSlice[float64](row.e)
		require.NoError(t, err)
		for i := range rows {
			assert.InEpsilon(t, row.want(data[i*columns:][:columns]), got[i], 1e-13, name)
		}
	}
}

func TestReductionsOfAwkwardData(t *testing.T) {
	nan, lowest := math.NaN(), math.Inf(-1)
	x := arrayOf(t, []float64{lowest, lowest, lowest, lowest, 4, nan, 7, nan, nan, nan, nan, nan}, 3, 4)
	assert.Equal(t, "[-inf  nan  nan]", x.Max(1).String())
	assert.Equal(t, "[0 1 0]", x.ArgMax(1).String())
	assert.Equal(t, "[ 0  2 -1]", x.NanArgMax(1).String())

	z := arrayOf(t, []complex128{1 + 1i, complex(nan, 5), 3 - 1i, complex(9, nan)})
	assert.Equal(t, "(3-1j)", z.NanMax().String())
	assert.Equal(t, "2.0", z.NanVar().String())
}

func TestReductionsOfNothing(t *testing.T) {
	empty := arrayOf(t, []float64{}, 0, 3)
	assert.Equal(t, "0.0", empty.Sum().String())
	assert.Equal(t, "0.0", empty.VectorNorm(math.Inf(1)).String())
	assert.Equal(t, "-inf", empty.LogSumExp().String())
	assert.ErrorIs(t, empty.Max().Err(), nd.ErrValue)
	assert.ErrorIs(t, empty.ArgMax(0).Err(), nd.ErrValue)
	assert.Equal(t, []int{0}, empty.ArgMax(1).Shape())
}

func TestArgMaxCountsSeveralAxesInCOrder(t *testing.T) {
	x := arrayOf(t, []int{0, 9, 0, 0, 0, 0, 9, 0}, 2, 2, 2)
	assert.Equal(t, "[1 2]", x.ArgMax(2, 0).String())
}

func TestArgMaxBeyond32Bits(t *testing.T) {
	if os.Getenv("GONDA_TEST_LONG") != "1" && os.Getenv("GONDA_DEVICE") != "cuda" {
		t.Skip("needs 2 GiB: set GONDA_TEST_LONG=1")
	}
	x, err := nd.Zeros(nd.Int8, 1<<31+8).Eval()
	require.NoError(t, err)
	defer x.Free()
	require.NoError(t, x.Slice(-1).Assign(1))
	assert.Equal(t, "2147483655", x.ArgMax().String())
}

func TestKeepDimsAndNoAxis(t *testing.T) {
	x := nd.Ones(nd.Float16, 2, 3, 4)
	assert.Equal(t, []int{1, 3, 1}, x.Std(-1, 0).KeepDims().Shape())
	assert.Equal(t, []int{1, 1, 1}, x.ArgMin().KeepDims().Shape())
	assert.Equal(t, []int{2, 3, 4}, x.Sum(nd.NoAxis).KeepDims().Shape())
	assert.Equal(t, []int{2, 4}, x.Sum(nd.NoAxis, 1).Shape())
}

func TestWholeArrayComparisons(t *testing.T) {
	x := arrayOf(t, []float64{1, math.NaN()})
	answer := func(yes bool, err error) bool {
		require.NoError(t, err)
		return yes
	}
	assert.False(t, answer(nd.AllClose(x, x)))
	assert.True(t, answer(nd.AllClose(x, x, nd.EqualNaN())))
	assert.False(t, answer(nd.ArrayEqual(x, x)))
	assert.False(t, answer(nd.ArrayEqual(x.Slice(nd.To(1)), 1.0)), "shapes do not broadcast")
	_, err := nd.ArrayEqual(x, nil)
	assert.ErrorIs(t, err, nd.ErrValue)
	_, err = nd.AllClose(x, nd.Ones(nd.Float64, 3))
	assert.ErrorIs(t, err, nd.ErrShape)
}

func BenchmarkBuildingSoftmax(b *testing.B) {
	x := arrayOf(b, make([]float32, 64*100), 64, 100)
	b.ReportAllocs()
	for b.Loop() {
		e := x.Sub(x.Max(1).KeepDims()).Exp()
		e.Div(e.Sum(1).KeepDims())
	}
}
