// Package layout does the arithmetic of shapes and strides.
package layout

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gonda/gonda/internal/errs"
)

const (
	// MaxAxes is the most axes that an array may have.
	MaxAxes = 32
	// MaxElements bounds the product of an array's extents, so that byte counts never overflow.
	MaxElements = 1 << 56
)

// Layout places the elements of an array in memory. Strides and Offset count elements.
// Its slices are shared, and so never changed.
type Layout struct {
	Shape   []int
	Strides []int
	Offset  int
}

// Contiguous returns the C-order layout of a shape.
func Contiguous(shape []int) Layout { return ContiguousIn([]int{}, shape) }

// ContiguousIn is [Contiguous] with its strides in room, if they fit there.
func ContiguousIn(room, shape []int) Layout {
	if len(room) < len(shape) {
		room = make([]int, len(shape))
	}
	strides := room[:len(shape):len(shape)]
	step := 1
	for i, extent := range slices.Backward(shape) {
		strides[i] = step
		step *= max(extent, 1)
	}
	return Layout{Shape: shape, Strides: strides}
}

// Size returns the number of elements in a shape.
func Size(shape []int) int {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	return size
}

// Check refuses a shape with a negative extent, too many axes or too many elements.
func Check(shape []int) error {
	if len(shape) > MaxAxes {
		return errs.New(errs.Shape, "%d axes are more than the limit of %d", len(shape), MaxAxes)
	}
	size := 1
	for _, extent := range shape {
		if extent < 0 {
			return errs.New(errs.Shape, "shape %s has a negative extent", Format(shape))
		}
		if extent > MaxElements/size {
			return errs.New(errs.Shape, "shape %s has more than 2^56 elements", Format(shape))
		}
		size *= max(extent, 1)
	}
	return nil
}

// Format writes a shape as NumPy does: (), (3,) or (2, 3).
func Format(shape []int) string {
	parts := make([]string, len(shape))
	for i, extent := range shape {
		parts[i] = strconv.Itoa(extent)
	}
	if len(parts) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// IsContiguous reports whether the elements lie side by side in C order.
func (l Layout) IsContiguous() bool {
	step := 1
	for i, extent := range slices.Backward(l.Shape) {
		if extent > 1 && l.Strides[i] != step {
			return Size(l.Shape) == 0
		}
		step *= extent
	}
	return true
}

// Equal reports whether two layouts put the same elements in the same places.
func (l Layout) Equal(other Layout) bool {
	if l.Offset != other.Offset || !slices.Equal(l.Shape, other.Shape) {
		return false
	}
	for i, extent := range l.Shape {
		if extent > 1 && l.Strides[i] != other.Strides[i] {
			return false
		}
	}
	return true
}

// Span returns the lowest and the highest position of a non-empty layout.
func (l Layout) Span() (low, high int) {
	low, high = l.Offset, l.Offset
	for i, extent := range l.Shape {
		reach := (extent - 1) * l.Strides[i]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	return low, high
}

// Broadcast returns the shape that two shapes stretch to. It may be one of its arguments.
func Broadcast(a, b []int) ([]int, error) {
	if len(b) == 0 || slices.Equal(a, b) {
		return a, nil
	}
	if len(a) == 0 {
		return b, nil
	}
	long, short := a, b
	if len(long) < len(short) {
		long, short = short, long
	}
	shape := slices.Clone(long)
	tail := shape[len(long)-len(short):]
	for i, extent := range short {
		if tail[i] == 1 {
			tail[i] = extent
		} else if extent != 1 && extent != tail[i] {
			return nil, errs.New(errs.Shape, "shapes %s and %s do not broadcast", Format(a), Format(b))
		}
	}
	return shape, Check(shape)
}

// Axis resolves a possibly negative axis of an array with ndim axes.
func Axis(axis, ndim int) (int, error) {
	if axis < -ndim || axis >= ndim {
		return 0, errs.New(errs.Axis, "axis %d is out of range for %d axes", axis, ndim)
	}
	return (axis + ndim) % ndim, nil
}

// Axes resolves a list of distinct axes, keeping their order.
func Axes(axes []int, ndim int) ([]int, error) {
	resolved := make([]int, len(axes))
	for i, given := range axes {
		axis, err := Axis(given, ndim)
		if err != nil {
			return nil, err
		}
		if slices.Contains(resolved[:i], axis) {
			return nil, errs.New(errs.Axis, "axis %d is repeated in %v", axis, axes)
		}
		resolved[i] = axis
	}
	return resolved, nil
}

// Reshape returns the layout that shows the same elements, in C order, under a shape of the same
// size. It reports false where no strides can do that.
func (l Layout) Reshape(shape []int) (Layout, bool) {
	out := Contiguous(shape)
	out.Offset = l.Offset
	if Size(shape) == 0 {
		return out, true
	}
	// Both shapes are consumed from the inside; run elements, step apart, are still to be given out.
	from, run, step := len(l.Shape)-1, 1, 1
	for i, extent := range slices.Backward(shape) {
		for ; run%extent != 0; from-- {
			if run == 1 {
				step = l.Strides[from]
			} else if l.Shape[from] > 1 && l.Strides[from] != run*step {
				return Layout{}, false
			}
			run *= l.Shape[from]
		}
		out.Strides[i] = step
		run, step = run/extent, step*extent
	}
	return out, true
}

// MergeAxes returns the shape with the fewest axes to which all the layouts, which have the given
// shape, can be reshaped.
func MergeAxes(shape []int, layouts []Layout) []int {
	var merged []int
	outer := -1
	for axis, extent := range shape {
		if extent == 1 {
			continue
		}
		apart := func(l Layout) bool { return l.Strides[outer] != l.Strides[axis]*extent }
		if outer < 0 || slices.ContainsFunc(layouts, apart) {
			merged = append(merged, 1)
		}
		merged[len(merged)-1] *= extent
		outer = axis
	}
	return merged
}

// BroadcastTo stretches the layout to a shape that it broadcasts to.
func (l Layout) BroadcastTo(shape []int) Layout {
	strides := make([]int, len(shape))
	for axis, extent := range l.Shape {
		if extent != 1 {
			strides[axis+len(shape)-len(l.Shape)] = l.Strides[axis]
		}
	}
	return Layout{Shape: shape, Strides: strides, Offset: l.Offset}
}
