package ndarray

import (
	"cmp"
	"slices"
)

// AllClose runs two operands and reports whether [Expr.IsClose] holds for all their elements.
func AllClose(a, b any, options ...CloseOption) (bool, error) {
	return Item[bool](exprOf(a).IsClose(b, options...).All())
}

// ArrayEqual runs two operands and reports whether they have the same shape and equal elements.
// NaN equals nothing; to let it equal NaN, use [AllClose] with [EqualNaN] and no tolerance.
func ArrayEqual(a, b any) (bool, error) {
	x, y := exprOf(a), exprOf(b)
	if err := cmp.Or(x.Err(), y.Err()); err != nil || !slices.Equal(x.root.Shape, y.root.Shape) {
		return false, err
	}
	return Item[bool](x.Equal(y).All())
}
