package main

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/random"
)

var indexReferences = map[string]reference{
	"index/gather_elements": func(x []grid) []float64 { return wantGather(slices.Collect(slices.Chunk(flat(x[0]), 1)), x[1]) },
	"index/gather_rows":     func(x []grid) []float64 { return wantGather(rows(x[0]), x[1]) },
	"index/mask": func(x []grid) []float64 {
		return slices.DeleteFunc(flat(x[0]), func(v float64) bool { return v <= 1 })
	},
	"index/bincount_few":  wantBincount(fewBins),
	"index/bincount_many": wantBincount(manyBins),
	"index/argsort_rows":  func(x []grid) []float64 { return wantOrder(x[0], 1, x[0].RawMatrix().Cols) },
	"index/top_k":         func(x []grid) []float64 { return wantOrder(x[0], -1, topCount) },
	"index/top_k_rows":    func(x []grid) []float64 { return wantOrder(x[0], -1, topCount) },
	"index/normal":        firstDraws,
}

func position(u float64, n int) int { return int(float32(u-0.5)*float32(n)) % n }

func wantGather(items [][]float64, picks grid) (out []float64) {
	for _, u := range flat(picks) {
		out = append(out, items[position(u, len(items))]...)
	}
	return out
}

func wantBincount(bins int) reference {
	return func(x []grid) []float64 {
		counts := make([]float64, position(floats.Max(flat(x[0])), bins)+1)
		for _, u := range flat(x[0]) {
			counts[position(u, bins)]++
		}
		return counts
	}
}

// wantOrder gives the first indices of each row in rising (1) or falling (-1) order of its elements.
func wantOrder(g grid, direction, count int) (out []float64) {
	for _, row := range rows(g) {
		order := floats.Span(make([]float64, len(row)), 0, float64(len(row)-1))
		slices.SortStableFunc(order, func(i, j float64) int { return direction * cmp.Compare(row[int(i)], row[int(j)]) })
		out = append(out, order[:count]...)
	}
	return out
}

// firstDraws are those of a workload's first call. If they fail there are none, which no result matches.
func firstDraws(x []grid) []float64 {
	draws, _ := ndarray.ToSlice[float64](random.New(drawSeed).StandardNormal(f32, len(flat(x[0]))))
	return draws
}

func TestEachCallDrawsFreshNormals(t *testing.T) {
	call := normal(nil, []expr{ndarray.Zeros(f32, 10000)})
	var draws [2][]float64
	for i := range draws {
		result, err := call()
		require.NoError(t, err)
		draws[i] = onHost(t, result)
		mean, variance := stat.MeanVariance(draws[i], nil)
		assert.InDelta(t, 0, mean, 0.04)
		assert.InDelta(t, 1, variance, 0.06)
	}
	assert.InDelta(t, 0, stat.Correlation(draws[0], draws[1], nil), 0.04)
}
