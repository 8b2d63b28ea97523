package ndarray_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/layout"
	nd "github.com/gonda/gonda/ndarray"
)

// arrayOf uploads data for the length of a test.
func arrayOf[T nd.Element](t testing.TB, data []T, shape ...int) *nd.Array {
	a, err := nd.FromSlice(data, shape...)
	require.NoError(t, err)
	t.Cleanup(a.Free)
	return a
}

// counting returns an int64 array of 0, 1, 2 and so on.
func counting(t testing.TB, shape ...int) *nd.Array {
	data := make([]int, layout.Size(shape))
	for i := range data {
		data[i] = i
	}
	return arrayOf(t, data, shape...)
}

// placesOf lists where the elements of a view lie in its array, which takes no kernel.
func placesOf(t *testing.T, e nd.Expr) []int {
	view, err := e.DeviceView()
	require.NoError(t, err)
	places := make([]int, e.Size())
	for i := range places {
		rest := i
		places[i] = view.Offset
		for axis, extent := range slices.Backward(view.Shape) {
			places[i] += rest % extent * view.Strides[axis]
			rest /= extent
		}
	}
	return places
}

func TestViewsAliasTheirArray(t *testing.T) {
	m := counting(t, 2, 3)
	for name, row := range map[string]struct {
		view          nd.Expr
		shape, places []int
	}{
		"row":             {m.Slice(uint8(1)), []int{3}, []int{3, 4, 5}},
		"column":          {m.Slice(nd.Ellipsis, -1), []int{2}, []int{2, 5}},
		"clipped":         {m.Slice(0, nd.Range(math.MinInt, math.MaxInt)), []int{3}, []int{0, 1, 2}},
		"huge step":       {m.Slice(0, nd.All.Step(math.MaxInt)), []int{1}, []int{0}},
		"huge step back":  {m.Slice(0, nd.All.Step(math.MinInt)), []int{1}, []int{2}},
		"new axis":        {m.Slice(nd.NewAxis, 1, nd.To(2), nd.NewAxis), []int{1, 2, 1}, []int{3, 4}},
		"transpose":       {m.T(), []int{3, 2}, []int{0, 3, 1, 4, 2, 5}},
		"moved":           {m.ExpandDims(0).MoveAxis(-1, 0), []int{3, 1, 2}, []int{0, 3, 1, 4, 2, 5}},
		"flipped ravel":   {m.Flip().Reshape(-1), []int{6}, []int{5, 4, 3, 2, 1, 0}},
		"ravel":           {m.Ravel(), []int{6}, []int{0, 1, 2, 3, 4, 5}},
		"no flip":         {m.Slice(0).Flip(nd.NoAxis), []int{3}, []int{0, 1, 2}},
		"squeeze":         {m.Slice(nd.From(1)).Squeeze(), []int{3}, []int{3, 4, 5}},
		"diagonal":        {m.Diagonal(1), []int{2}, []int{1, 5}},
		"remote diagonal": {m.Diagonal(math.MinInt), []int{0}, []int{}},
		"unstacked":       {m.Unstack(-1)[1], []int{2}, []int{1, 4}},
		"windows":         {m.SlidingWindowView(2, 1), []int{2, 2, 2}, []int{0, 1, 1, 2, 3, 4, 4, 5}},
		"square windows":  {m.SlidingWindowView(2, 0).SlidingWindowView(2, 1), []int{1, 2, 2, 2}, []int{0, 1, 3, 4, 1, 2, 4, 5}},
	} {
		assert.Equal(t, row.shape, row.view.Shape(), name)
		assert.Equal(t, row.places, placesOf(t, row.view), name)
	}
}

func TestSpansPickWhatALoopWould(t *testing.T) {
	const extent = 4
	x := counting(t, extent)
	position := func(bound int) int {
		if bound < 0 {
			return bound + extent
		}
		return bound
	}
	for _, step := range []int{-5, -2, -1, 1, 2, 3} {
		for bounds := range 13 * 13 {
			start, stop := bounds/13-6, bounds%13-6
			i := max(position(start), 0)
			if step < 0 {
				i = min(position(start), extent-1)
			}
			want := []int{}
			for ; 0 <= i && i < extent && (position(stop)-i)*step > 0; i += step {
				want = append(want, i)
			}
			require.Equal(t, want, placesOf(t, x.Slice(nd.Range(start, stop).Step(step))), "%d:%d:%d", start, stop, step)
		}
	}
}

func TestWritesShowThroughViews(t *testing.T) {
	m := counting(t, 2, 2)
	row, copied := m.Slice(1), m.Slice(1).Copy()
	require.NoError(t, m.Diagonal(0).Assign(9))
	assert.Equal(t, "[[9 1]\n [2 9]]", m.String())
	assert.Equal(t, "[2 9]", row.String())
	_, err := copied.Eval()
	assert.ErrorIs(t, err, nd.ErrStale)
}

func TestCopiesCannotBeAssignedTo(t *testing.T) {
	m := counting(t, 2, 3)
	for name, e := range map[string]nd.Expr{
		"copy": m.Copy(), "flatten": m.Flatten(), "tile": m.Tile(1), "repeat": m.Repeat(1, 0), "roll": m.Roll(0),
		"no roll": m.Roll(1, nd.NoAxis), "pad": m.Pad(nd.PadEdge, 0), "zero pad": m.Pad(nd.PadMode{}, 0), "tril": m.Tril(9),
		"concatenate": nd.Concatenate(0, m), "stack": nd.Stack(0, m), "full": nd.Full(nd.Int64, m, 2, 3),
		"meshgrid": nd.Meshgrid(m)[0], "sum": m.Sum(nd.NoAxis), "max": m.Max(nd.NoAxis), "zeros": nd.ZerosLike(m),
		"strided ravel": m.Slice(nd.All, 0).Ravel(), "transposed reshape": m.T().Reshape(6),
		"broadcast": m.BroadcastTo(4096, 2, 3), "windows": m.SlidingWindowView(2, 1),
	} {
		require.NoError(t, e.Err(), name)
		assert.ErrorIs(t, e.Assign(7), nd.ErrValue, name)
	}
	assert.Equal(t, "[[0 1 2]\n [3 4 5]]", m.String())
}

func TestShapesAreNotKept(t *testing.T) {
	shape := []int{1, 6}
	x := counting(t, 6)
	exprs := []nd.Expr{nd.Zeros(nd.Int8, shape...), x.Reshape(shape...), x.BroadcastTo(shape...)}
	shape[1] = 99
	for _, e := range exprs {
		assert.Equal(t, []int{1, 6}, e.Shape())
	}
}

func TestAwkwardViewsReadBack(t *testing.T) {
	assert.Equal(t, "[4 3 2 1 0]", counting(t, 5).Slice(nd.All.Step(-1)).String())

	empty, err := counting(t, 4).Slice(nd.Range(2, 2)).Eval()
	require.NoError(t, err)
	assert.Equal(t, []int{0}, empty.Shape())

	x := arrayOf(t, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	doubled, err := nd.ToSlice[float32](x.Slice(nd.From(1)).Mul(2))
	require.NoError(t, err)
	assert.Equal(t, []float32{2, 4, 6, 8, 10, 12, 14, 16, 18}, doubled)
}

func TestAddingTheTransposeInPlace(t *testing.T) {
	x := counting(t, 300, 300)
	require.NoError(t, x.Assign(x.Add(x.T())))
	symmetric, err := nd.ArrayEqual(x, x.T())
	require.NoError(t, err)
	assert.True(t, symmetric)
	assert.Equal(t, "8099910000", x.Sum().String())
}
