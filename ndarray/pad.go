package ndarray

import (
	"slices"

	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// PadMode says what [Expr.Pad] puts in the margins. The zero value pads with zeros.
type PadMode struct {
	fill any
	// source maps an index that may lie outside an axis to one within it. It is nil for a constant.
	source func(i Expr, extent int) Expr
}

// PadConstant pads with one value: a Go number or an operand without axes.
func PadConstant(value any) PadMode { return PadMode{fill: exprOf(value)} }

// The modes that repeat the array's own elements, shown on 1 2 3 with margins of two.
var (
	// PadEdge gives 1 1 | 1 2 3 | 3 3.
	PadEdge = PadMode{source: clamped}
	// PadReflect gives 3 2 | 1 2 3 | 2 1.
	PadReflect = PadMode{source: reflected}
	// PadSymmetric gives 2 1 | 1 2 3 | 3 2.
	PadSymmetric = PadMode{source: mirrored}
	// PadWrap gives 2 3 | 1 2 3 | 1 2.
	PadWrap = PadMode{source: wrapped}
)

func clamped(i Expr, extent int) Expr { return i.Maximum(0).Minimum(extent - 1) }

func wrapped(i Expr, extent int) Expr { return i.Remainder(extent) }

func reflected(i Expr, extent int) Expr {
	period := max(2*extent-2, 1)
	i = wrapped(i, period)
	return i.Minimum(Scalar(period).Sub(i))
}

func mirrored(i Expr, extent int) Expr {
	i = wrapped(i, 2*extent)
	return i.Minimum(Scalar(2*extent - 1).Sub(i))
}

// Pad returns e with margins. widths is one width for every side, a pair (before, after) for every
// axis, or one such pair for each axis in turn.
func (e Expr) Pad(mode PadMode, widths ...int) Expr {
	source := e.node().Shape
	shape, err := paddedShape(source, widths)
	if err != nil || e.Err() != nil {
		return e.refuse("pad", err)
	}
	if mode.source != nil {
		return e.padFromItself(mode.source, shape, widths)
	}
	if mode.fill == nil {
		mode.fill = 0
	}
	fill := full("pad", e.DType(), mode.fill, nil)
	if fill.Err() != nil || e.Size() == 0 {
		return fill.BroadcastTo(shape...)
	}
	// Selecting, rather than joining parts, lets the margins fuse into whatever reads them.
	padded := e.padFromItself(clamped, shape, widths)
	for axis, extent := range source {
		if shape[axis] != extent {
			i, before := positions(shape, axis, indexType(2*shape[axis])), widths[2*axis%len(widths)]
			padded = i.GreaterEqual(before).LogicalAnd(i.Less(before+extent)).Where(padded, fill)
		}
	}
	return padded
}

func paddedShape(source, widths []int) ([]int, error) {
	if len(widths) != 1 && len(widths) != 2 && len(widths) != 2*len(source) {
		return nil, errs.New(errs.Value, "want 1 width, 2, or 2 for each axis; got %d", len(widths))
	}
	for _, width := range widths {
		if width < 0 || width > layout.MaxElements {
			return nil, errs.New(errs.Value, "the width %d is negative or too large", width)
		}
	}
	shape := slices.Clone(source)
	for side := range 2 * len(shape) {
		shape[side/2] += widths[side%len(widths)]
	}
	return shape, layout.Check(shape)
}

func (e Expr) padFromItself(source func(Expr, int) Expr, shape, widths []int) Expr {
	for axis, extent := range e.root.Shape {
		if extent == 0 && shape[axis] > 0 {
			return e.refusef("pad", errs.Value, "axis %d is empty, so only a constant can pad it", axis)
		}
	}
	if slices.Equal(shape, e.root.Shape) {
		return e.Copy()
	}
	return e.gather(shape, func(axis int, i Expr) Expr {
		if extent := e.root.Shape[axis]; extent != shape[axis] {
			return source(i.Sub(widths[2*axis%len(widths)]), extent)
		}
		return i
	})
}
