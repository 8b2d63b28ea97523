package layout

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/errs"
)

func randomLayout(r *rand.Rand) Layout {
	l := Layout{Offset: 100 + r.IntN(30)}
	for range r.IntN(4) {
		l.Shape = append(l.Shape, 1+r.IntN(4))
		l.Strides = append(l.Strides, []int{1, 1, 2, 3, 4, 8, 12, -1, -4, 0}[r.IntN(10)])
	}
	return l
}

// positions lists a layout's elements in C order.
func positions(l Layout) []int {
	all := []int{l.Offset}
	for axis, extent := range l.Shape {
		var next []int
		for _, position := range all {
			for i := range extent {
				next = append(next, position+i*l.Strides[axis])
			}
		}
		all = next
	}
	return all
}

func TestOverlapsIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		a, b := Region{randomLayout(r), 4}, Region{randomLayout(r), 4 << r.IntN(2)}
		b.Offset /= b.ItemSize / 4
		want := slices.ContainsFunc(positions(a.Layout), func(p int) bool {
			return slices.ContainsFunc(positions(b.Layout), func(q int) bool { return 4*p < (q+1)*b.ItemSize && q*b.ItemSize < 4*(p+1) })
		})
		require.Equal(t, want, a.Overlaps(b), "%v and %v", a, b)
	}
	column := func(i int) Region { return Region{Layout{[]int{1 << 20}, []int{1000}, i}, 8} }
	assert.False(t, column(3).Overlaps(column(4)))
	assert.False(t, Region{}.Overlaps(Bytes(0, 8)))
}

func TestRepeatsNeverMissesOne(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		l := randomLayout(r)
		if all := slices.Sorted(slices.Values(positions(l))); len(slices.Compact(all)) < Size(l.Shape) {
			require.True(t, l.Repeats(), l)
		}
	}
	assert.False(t, Layout{Shape: []int{5, 2}, Strides: []int{-4, 3}}.Repeats())
}

func TestReshapeKeepsTheOrderOfElements(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 5000 {
		l := randomLayout(r)
		merged := MergeAxes(l.Shape, []Layout{l})
		shuffled := append(slices.Clone(l.Shape), 1)
		r.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		_, ok := l.Reshape(merged)
		require.True(t, ok, l)
		for _, shape := range [][]int{merged, shuffled, {Size(l.Shape)}} {
			if reshaped, ok := l.Reshape(shape); ok {
				require.Equal(t, positions(l), positions(reshaped), "%v as %v", l, shape)
			} else {
				require.False(t, l.IsContiguous())
			}
		}
	}
}

func TestShapesAreChecked(t *testing.T) {
	for _, shape := range [][]int{{-1}, {1 << 32, 1 << 32}, {0, 1 << 40, 1 << 40}, make([]int, MaxAxes+1)} {
		assert.ErrorIs(t, Check(shape), errs.Shape)
	}
	shape, err := Broadcast([]int{3, 1}, []int{2, 1, 0})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3, 0}, shape)
	_, err = Broadcast([]int{2, 3}, []int{2})
	assert.EqualError(t, err, "shapes (2, 3) and (2,) do not broadcast")
}
