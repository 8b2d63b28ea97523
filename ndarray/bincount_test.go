package ndarray_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	nd "github.com/gonda/gonda/ndarray"
)

func TestBincountWithFewBinsAndMany(t *testing.T) {
	for _, bins := range []int{3, 100_000} {
		data, want := drawInts(4, 50_000, 0, bins), make([]int, bins)
		for _, value := range data {
			want[value]++
		}
		x := arrayOf(t, data)
		var counts nd.Expr
		launches, syncs := workOf(func() { counts = x.Bincount(nd.FixedLength(bins)) })
		assert.Zero(t, launches+syncs)
		assert.Equal(t, want, intsOf(t, counts))

		launches, syncs = workOf(func() { counts = x.Bincount() })
		assert.Equal(t, []int{1, 1}, []int{launches, syncs})
		assert.Equal(t, want[:slices.Max(data)+1], intsOf(t, counts))
	}
}

func TestAnElementOutsideAFixedLengthIsAnError(t *testing.T) {
	for _, outside := range []int{-1, 3} {
		_, err := nd.ToSlice[float64](arrayOf(t, []int{0, outside}).Bincount(nd.FixedLength(3)))
		assert.ErrorIs(t, err, nd.ErrIndex)
	}
}

// Elements on an edge, or one float away from it, are where dividing gives the wrong bin.
func TestHistogramsAgreeWithGonumAtTheEdges(t *testing.T) {
	const bins, low, high = 37, -0.3, 1.1
	_, equal := nd.Zeros(nd.Float64, 0).Histogram(bins, nd.BinRange(low, high))
	edges, err := nd.ToSlice[float64](equal)
	require.NoError(t, err)
	var data, weights []float64
	for _, edge := range edges {
		data = append(data, math.Nextafter(edge, -9), edge, math.Nextafter(edge, 9))
	}
	for i := range data {
		weights = append(weights, float64(i))
	}
	closed := append(slices.Clone(edges[:bins]), math.Nextafter(high, 9)) // gonum's last bin is open
	want := stat.Histogram(nil, closed, data[1:len(data)-1], weights[1:len(data)-1])

	x, weighted := arrayOf(t, append(data, math.NaN())), nd.BinWeights(arrayOf(t, append(weights, 1)))
	divided, _ := x.Histogram(bins, nd.BinRange(low, high), weighted)
	searched, _ := x.Histogram(edges, weighted)
	for _, counts := range []nd.Expr{divided, searched} {
		got, err := nd.ToSlice[float64](counts)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
