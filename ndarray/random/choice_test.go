package random

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nd "github.com/gonda/gonda/ndarray"
)

func TestEveryPermutationIsAsLikely(t *testing.T) {
	g := New(8)
	var orders []int64
	for range 600 {
		p := read[int64](t, g.Permutation(3))
		orders = append(orders, 2*p[0]+min(max(p[1]-p[2], 0), 1))
	}
	assertProportions(t, orders, 1, 1, 1, 1, 1, 1)
	assert.Empty(t, read[int64](t, g.Permutation(0)))
}

func TestShufflesAndDistinctChoicesRepeatNothing(t *testing.T) {
	const n = 5000
	g, all := New(9), nd.Arange(nd.Int64, n)
	shuffled := read[int64](t, g.Shuffled(all))
	assert.False(t, slices.IsSorted(shuffled))
	assert.Equal(t, read[int64](t, all), slices.Sorted(slices.Values(shuffled)))

	chosen := g.ChoiceDistinct(all, 30, 100)
	assert.Equal(t, []int{30, 100}, chosen.Shape())
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(read[int64](t, chosen)))), 3000)
}

func TestChoicesFollowTheirWeights(t *testing.T) {
	g, rows := New(10), nd.Arange(nd.Int64, 8).Reshape(4, 2)
	chosen := g.Choice(rows, 10_000)
	assert.Equal(t, []int{10_000, 2}, chosen.Shape())
	assertProportions(t, read[int64](t, chosen.Slice(nd.All, 0).FloorDivide(2)), 1, 1, 1, 1)

	weighted := func(weights ...float64) ([]int64, error) {
		w, err := nd.FromSlice(weights)
		require.NoError(t, err)
		defer w.Free()
		return nd.ToSlice[int64](g.ChoiceWeighted(nd.Arange(nd.Int64, -1, 4), w, 10_000))
	}
	bins, err := weighted(0, 1e300, 5e300, 2e300, 0)
	require.NoError(t, err)
	assertProportions(t, bins, 1, 5, 2)
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1), 0} {
		_, err := weighted(0, 0, bad, 0, 0)
		assert.ErrorIs(t, err, nd.ErrIndex, "%v", bad)
	}
}

func TestBadChoicesAreRefused(t *testing.T) {
	g, three, none := New(11), nd.Arange(nd.Int64, 3), nd.Arange(nd.Int64, 0)
	for class, failures := range map[error][]nd.Expr{
		nd.ErrShape: {g.Choice(3), g.Choice(three, -1), g.ChoiceDistinct(three, -1), g.ChoiceWeighted(three, none)},
		nd.ErrValue: {g.Permutation(-1), g.Shuffled(nil), g.Choice(none, 1), g.ChoiceDistinct(three, 4), g.ChoiceWeighted(three, nil)},
	} {
		for i, e := range failures {
			assert.ErrorIs(t, e.Err(), class, "case %d", i)
		}
	}
	assert.Empty(t, read[int64](t, g.Choice(none, 0)))
}
