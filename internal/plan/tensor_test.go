package plan_test

import (
	"slices"

	"github.com/gonda/gonda/internal/layout"
)

// tensor is the plain Go reference: integers in C order.
type tensor struct {
	shape []int
	data  []int64
}

func build(shape []int, element func(at []int) int64) tensor {
	t := tensor{shape, make([]int64, layout.Size(shape))}
	at := make([]int, len(shape))
	for i := range t.data {
		t.data[i] = element(at)
		for axis := len(at) - 1; axis >= 0; axis-- {
			if at[axis]++; at[axis] < shape[axis] {
				break
			}
			at[axis] = 0
		}
	}
	return t
}

// at broadcasts: it takes the last indices, and ignores those of axes with one element.
func (t tensor) at(index []int) int64 {
	flat := 0
	for axis, extent := range t.shape {
		flat = flat*extent + index[axis+len(index)-len(t.shape)]%extent
	}
	return t.data[flat]
}

// moved returns a tensor of the given shape, whose indices move turns into t's.
func (t tensor) moved(shape []int, move func(at []int)) tensor {
	source := make([]int, len(shape))
	return build(shape, func(at []int) int64 {
		copy(source, at)
		move(source)
		return t.at(source)
	})
}

// lanes returns, with the axes kept, what fold makes of the elements along them.
func (t tensor) lanes(axes []int, fold func([]int64) int64) tensor {
	kept := slices.Clone(t.shape)
	for _, axis := range axes {
		kept[axis] = 1
	}
	number := 0
	numbers := build(kept, func([]int) int64 { number++; return int64(number - 1) })
	groups := make([][]int64, number)
	for i, group := range numbers.moved(t.shape, func([]int) {}).data {
		groups[group] = append(groups[group], t.data[i])
	}
	for i, group := range groups {
		numbers.data[i] = fold(group)
	}
	return numbers
}
