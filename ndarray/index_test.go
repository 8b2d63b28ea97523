package ndarray_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

func intsOf(t testing.TB, operand any) []int {
	t.Helper()
	values, err := nd.ToSlice[int](operand)
	require.NoError(t, err)
	return values
}

// drawInts returns seeded integers from low up to high.
func drawInts(seed uint64, count, low, high int) []int {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]int, count)
	for i := range values {
		values[i] = low + random.IntN(high-low)
	}
	return values
}

// workOf counts what a function launches and waits for.
func workOf(f func()) (launches, syncs int) {
	before := cuda.Stats()
	f()
	after := cuda.Stats()
	return after.Launches - before.Launches, after.Syncs - before.Syncs
}

func TestIndexArraysGoWhereNumPyPutsThem(t *testing.T) {
	x, i, all := nd.Zeros(nd.Int8, 2, 3, 4, 5), nd.Zeros(nd.Int32, 6, 7), nd.All
	for row, c := range []struct {
		items []any
		shape []int
	}{
		{[]any{all, i}, []int{2, 6, 7, 4, 5}},
		{[]any{all, i, []int{0}}, []int{2, 6, 7, 5}},
		{[]any{all, i, all, i}, []int{6, 7, 2, 4}},
		{[]any{all, 0, i}, []int{2, 6, 7, 5}},
		{[]any{all, 0, all, i}, []int{6, 7, 2, 4}},
		{[]any{all, i, nd.NewAxis, i}, []int{6, 7, 2, 1, 5}},
		{[]any{all, all, i, nd.Ellipsis, i}, []int{6, 7, 2, 3}},
		{[]any{nd.NewAxis, nd.Ellipsis, i}, []int{1, 2, 3, 4, 6, 7}},
		{[]any{all, []bool{true, false, true}, []int{1, -1}}, []int{2, 2, 5}},
		{[]any{all, []int{}}, []int{2, 0, 4, 5}},
		{[]any{all, nd.Scalar(1)}, []int{2, 4, 5}},
	} {
		e := x.Slice(c.items...)
		require.NoError(t, e.Err(), row)
		assert.Equal(t, c.shape, e.Shape(), row)
	}
}

func TestMasksMixWithOtherItems(t *testing.T) {
	x := counting(t, 2, 2, 3)
	mask := arrayOf(t, []bool{false, true, true, false}, 2, 2)
	assert.Equal(t, []int{3, 8}, intsOf(t, x.Slice(mask, []int{0, -1})))
	assert.Equal(t, []int{1, 2, 2, 3}, x.Slice(mask.Slice(0, 1)).Shape())
	assert.Equal(t, []int{2, 0, 2, 3}, x.Slice(nd.All, mask.Slice(0, 0)).Shape())
	assert.Equal(t, []int{1, 0}, mask.Slice(0, 1).ArgWhere().Shape())

	require.NoError(t, x.Slice(nd.All, mask.Slice(0)).Assign(arrayOf(t, []int{-1, -2}, 2, 1, 1)))
	assert.Equal(t, []int{0, 1, 2, -1, -1, -1, 6, 7, 8, -2, -2, -2}, intsOf(t, x))
}

func TestGathersFuseAndDoNotWait(t *testing.T) {
	x, i := counting(t, 100, 8), counting(t, 50)
	var e nd.Expr
	launches, syncs := workOf(func() { e = x.Mul(2).Slice(i.Add(1)).Add(1).Sum(1) })
	assert.Zero(t, launches+syncs)
	explained, err := e.Explain()
	require.NoError(t, err)
	assert.Len(t, explained.Steps, 1)
	assert.Zero(t, explained.TemporaryBytes)
}

func TestAMaskCostsACountAndOneKernel(t *testing.T) {
	data := drawInts(1, 100_003, -50, 50)
	x := arrayOf(t, data)
	var picked nd.Expr
	launches, syncs := workOf(func() { picked = x.Slice(x.Greater(10)) })
	assert.Equal(t, []int{1, 1}, []int{launches, syncs})

	var got, want []int
	for i, value := range data {
		if value > 10 {
			want, data[i] = append(want, value), 10
		}
	}
	launches, _ = workOf(func() { got = intsOf(t, picked) })
	assert.Equal(t, 1, launches)
	assert.Equal(t, want, got)

	launches, syncs = workOf(func() { require.NoError(t, picked.Assign(10)) })
	assert.Equal(t, []int{1, 0}, []int{launches, syncs})
	assert.Equal(t, data, intsOf(t, x))
}

func TestWhatWasCountedGoesStale(t *testing.T) {
	x, mask, i := counting(t, 3), arrayOf(t, []bool{true, false, false}), arrayOf(t, []int{0, 1, 1})
	masked, indexed := x.Slice(mask), x.Slice(i)
	built := []nd.Expr{masked, indexed, mask.FlatNonzero(), x.Repeat(i), i.Bincount()}
	require.NoError(t, nd.Run(nd.Scalar(true).Into(mask), nd.Scalar(2).Into(i)))
	for _, e := range built {
		_, err := e.Eval()
		assert.ErrorIs(t, err, nd.ErrStale)
	}
	assert.ErrorIs(t, masked.Assign(1), nd.ErrStale)
	assert.ErrorIs(t, indexed.Assign(1), nd.ErrStale)
}

func TestAMaskThatRoundsIsComputedOnce(t *testing.T) {
	x := arrayOf(t, []float64{0.1, 0.2, 0.7})
	above := x.Greater(x.Mean()).FlatNonzero()
	require.NoError(t, x.Assign(0))
	assert.Equal(t, []int{2}, intsOf(t, above))
}

func TestTheLastOfRepeatedIndicesWins(t *testing.T) {
	const rows, columns, count = 7, 5, 40_000
	down, across := drawInts(2, count, -rows, rows), drawInts(3, count, 0, columns-1)
	want := make([]int, rows*columns*2)
	for turn := range count {
		at := ((down[turn]+rows)%rows*columns + across[turn]) * 2
		want[at], want[at+1] = 2*turn, 2*turn+1
	}
	x := arrayOf(t, make([]int, len(want)), rows, columns, 2)
	require.NoError(t, x.Slice(arrayOf(t, down), across).Assign(counting(t, count, 2)))
	assert.Equal(t, want, intsOf(t, x))
}

func TestAssignmentsThatCannotClashTakeOneKernel(t *testing.T) {
	x, i := counting(t, 6, 2), arrayOf(t, []int{1, 1, 4})
	for _, r := range []nd.Result{counting(t, 2).Into(x.Slice(i)), counting(t, 3, 2).Into(x.Slice([]int{5, 2, 0}))} {
		explained, err := nd.Explain(r)
		require.NoError(t, err)
		assert.Len(t, explained.Steps, 1)
	}
}

func TestUpdatingThroughAnIndexReadsFirst(t *testing.T) {
	x, i := counting(t, 4), arrayOf(t, []int{1, 1, 3})
	picked := x.Slice(i)
	require.NoError(t, picked.Assign(picked.Add(10)))
	assert.Equal(t, []int{0, 11, 2, 13}, intsOf(t, x))
	require.NoError(t, x.Flip().AddAt(100, i))
	assert.Equal(t, []int{100, 11, 202, 13}, intsOf(t, x))
}

func TestABadIndexWritesNothingAndMarksTheDestination(t *testing.T) {
	x, i := counting(t, 6), arrayOf(t, []int{1, 2, -3})
	require.NoError(t, x.Slice(nd.Range(2, 4)).Slice(i).Assign(counting(t, 3).Add(10)))
	_, err := nd.ToSlice[int](x)
	assert.ErrorIs(t, err, nd.ErrIndex)
	x.ForgiveBadIndices()
	assert.Equal(t, []int{0, 1, 2, 10, 4, 5}, intsOf(t, x))

	assert.ErrorIs(t, counting(t, 0).Slice(i).Assign(1), nd.ErrIndex)
	assert.Equal(t, []int{1, 2, -3}, intsOf(t, i), "the device still works")
}

func TestABadIndexFailsOnlyItsOwnResult(t *testing.T) {
	x, good, bad := counting(t, 5), arrayOf(t, []int{4, -5}), arrayOf(t, []int{0, math.MinInt})
	var group sync.WaitGroup
	for worker := range 8 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 20 {
				if worker%2 == 0 {
					_, err := nd.ToSlice[int](x.Take(bad))
					assert.ErrorIs(t, err, nd.ErrIndex)
				} else {
					got, err := nd.ToSlice[int](x.Take(good))
					assert.NoError(t, err)
					assert.Equal(t, []int{4, 0}, got)
				}
			}
		}()
	}
	group.Wait()
}

func TestOnlySliceOfAnArrayCanBeAssignedTo(t *testing.T) {
	x, i := counting(t, 3), []int{0, 2}
	for row, e := range []nd.Expr{
		x.Take(i), x.Slice(i).Copy(), x.Slice(i).Slice(0), x.Slice(i).Diff(0, 0), x.Add(1).Slice(i), x.BroadcastTo(3, 3).Slice(i),
	} {
		assert.ErrorIs(t, e.Assign(1), nd.ErrValue, row)
	}
	assert.ErrorIs(t, x.Add(1).AddAt(1, i), nd.ErrValue)
	assert.ErrorIs(t, x.AddAt(x, i), nd.ErrShape)
	assert.NoError(t, x.Slice([]int{}).Assign(1))
	assert.NoError(t, x.AddAt(1, []int{}))
}

func TestBadIndexingArgumentsAreNamed(t *testing.T) {
	m, v := counting(t, 2, 3), counting(t, 3)
	histogram := func(x nd.Expr, bins any, options ...nd.BinOption) nd.Expr {
		counts, _ := x.Histogram(bins, options...)
		return counts
	}
	for _, row := range []struct {
		e       nd.Expr
		class   error
		message string
	}{
		{m.Slice([]int{0, -3}), nd.ErrIndex, "slice of shape (2, 3): index -3 is out of range"},
		{m.Slice([]bool{true}), nd.ErrShape, "a mask of shape (1,) does not match axes of shape (2,)"},
		{m.Slice(0, m.Greater(0)), nd.ErrIndex, "3 indices are too many"},
		{m.Slice((*nd.Array)(nil)), nd.ErrValue, "nil"},
		{m.Slice(nd.To(0)).Slice(v), nd.ErrIndex, "an empty axis"},
		{m.Take(v.Greater(0)), nd.ErrDType, "take of shape (2, 3): indices are integers, not bool"},
		{m.Take(v, 0, 1), nd.ErrAxis, "one axis or none"},
		{m.TakeAlongAxis(v, 1), nd.ErrShape, "the indices have 1 axes, not 2"},
		{m.PlusAt(1, 0), nd.ErrValue, "an index is an array"},
		{m.Repeat(v, 0), nd.ErrShape, "the counts: shape (3,) does not broadcast to (2,)"},
		{m.Repeat([]int{1, -1, 1}, 1), nd.ErrValue, "the count -1 is negative"},
		{m.Repeat([]int{math.MaxInt, math.MaxInt, 3}, 1), nd.ErrShape, "too many"},
		{m.Sum().Nonzero()[0], nd.ErrShape, "at least 1 axis"},
		{m.CumSumAs(0), nd.ErrDType, "cumsum of shape (2, 3)"},
		{m.CumSumInitial(2), nd.ErrAxis, "axis 2 is out of range"},
		{m.Bincount(), nd.ErrShape, "a vector is needed"},
		{v.Bincount(nd.MinLength(-1)), nd.ErrValue, "the length -1 is negative"},
		{v.Bincount(nd.FixedLength(0)), nd.ErrIndex, "a length of 0"},
		{v.Bincount(nd.BinWeights(m)), nd.ErrShape, "the weights have shape (2, 3)"},
		{v.Bincount(nd.BinWeights(v.Mul(1i))), nd.ErrDType, "the weights are real"},
		{v.Bincount(nd.BinRange(0, 1)), nd.ErrValue, "for Histogram"},
		{histogram(nd.Expr{}, 3), nd.ErrValue, "nil or a zero value"},
		{histogram(v.Expr, 0), nd.ErrValue, "0 is not a number of bins"},
		{histogram(v.Expr, 2, nd.BinRange(1, 0)), nd.ErrValue, "not ascending and finite"},
		{histogram(v.Expr, 2, nd.BinRange(0, math.NaN())), nd.ErrValue, "not ascending and finite"},
		{histogram(v.AsType(nd.Float32), 100, nd.BinRange(1e7, 1e7+10)), nd.ErrValue, "float32 cannot tell 100 bins"},
		{histogram(v.Expr, []float64{0, 2, 1}), nd.ErrValue, "the edges do not ascend"},
		{histogram(v.Expr, m), nd.ErrShape, "edges are a vector"},
		{histogram(v.Mul(1i), 2), nd.ErrDType, "the elements are real"},
	} {
		assert.ErrorIs(t, row.e.Err(), row.class, row.message)
		assert.ErrorContains(t, row.e.Err(), row.message)
	}
}
