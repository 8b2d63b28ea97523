package ndarray

import (
	"slices"

	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
)

// Matmul is NumPy's e @ other. The last two axes hold the matrices and the others broadcast; a
// vector stands for a row on the left and a column on the right.
//
// Floats and complex numbers go to cuBLAS, without a copy where it can take their layout, and never
// as TF32. Integers, bools, and products that are small or thin go to a generated reduction.
func (e Expr) Matmul(other any) Expr { return e.matmul(other, gemm{}) }

// MatmulTF32 is [Expr.Matmul], but lets tensor cores round float32 and complex64 factors to 11 bits.
// Large products are several times faster, and keep about three decimal digits.
func (e Expr) MatmulTF32(other any) Expr { return e.matmul(other, gemm{tf32: true}) }

func (e Expr) matmul(other any, call gemm) Expr {
	a, b := e.node(), exprOf(other).node()
	for _, n := range [...]*plan.Node{a, b} {
		if n.Err() != nil {
			return Expr{n}
		}
	}
	misfit := func(reason string) Expr {
		return failf("matmul", errs.Shape, "shapes %s and %s do not fit: %s", layout.Format(a.Shape), layout.Format(b.Shape), reason)
	}
	if len(a.Shape) == 0 || len(b.Shape) == 0 {
		return misfit("each needs an axis")
	}
	left, right := a, b
	if len(a.Shape) == 1 {
		left = plan.Reshape(a, []int{1, a.Shape[0]})
	}
	if len(b.Shape) == 1 {
		right = plan.Reshape(b, []int{b.Shape[0], 1})
	}
	i, j := len(left.Shape)-2, len(right.Shape)-2
	rows, inner, columns := left.Shape[i], left.Shape[i+1], right.Shape[j+1]
	if right.Shape[j] != inner {
		return misfit("their inner extents differ")
	}
	batch, err := layout.Broadcast(left.Shape[:i], right.Shape[:j])
	if err != nil {
		return misfit("their batch axes do not broadcast")
	}
	shape := append(slices.Clip(batch), rows, columns)
	if err := layout.Check(shape); err != nil {
		return fail("matmul", err)
	}
	product := multiplyMatrices(left, right, shape, call)
	switch {
	case len(a.Shape) == 1 && len(b.Shape) == 1:
		product = plan.Reshape(product, nil)
	case len(a.Shape) == 1:
		product = plan.Reshape(product, append(slices.Clip(batch), columns))
	case len(b.Shape) == 1:
		product = plan.Reshape(product, append(slices.Clip(batch), rows))
	}
	return Expr{product}
}

func multiplyMatrices(left, right *plan.Node, shape []int, call gemm) *plan.Node {
	d := dtype.Promote(left.DType, right.DType)
	left, right = plan.Cast(left, d), plan.Cast(right, d)
	last := len(shape) - 1
	if suitsBLAS(d, layout.Size(shape[:last-1]), shape[last-1], shape[last], left.Shape[len(left.Shape)-1]) {
		return plan.Library(call, []plan.Output{{Shape: shape, DType: d}}, left, right)[0]
	}
	left = plan.Reshape(left, append(slices.Clip(left.Shape), 1))
	if n := len(right.Shape); n > 2 {
		right = plan.Reshape(right, slices.Insert(slices.Clone(right.Shape), n-2, 1))
	}
	return sumOfProducts(Expr{left}, Expr{right}, []int{last}).cast(d).root
}

const (
	// smallProduct is the most multiplications that a generated kernel finishes sooner than cuBLAS starts.
	smallProduct = 1 << 20
	// thinProduct bounds the elements of a factor so small that the other's memory traffic is all the cost.
	thinProduct = 64
)

// suitsBLAS reports whether a batch of (m, k) by (k, n) products is better done by cuBLAS than by a
// generated reduction.
func suitsBLAS(d DType, batch, m, n, k int) bool {
	return d.IsInexact() && k > 1 && m*n > 1 && k*min(m, n) > thinProduct && batch*m*n > smallProduct/k
}

// sumOfProducts adds up a * b along some axes. The result is float32 for float16, which the caller rounds last.
func sumOfProducts(a, b Expr, axes []int) Expr {
	d := accumulatorType(dtype.Promote(a.DType(), b.DType()))
	terms := a.cast(d).Mul(b.cast(d))
	if terms.Err() != nil || len(axes) == 0 {
		return terms
	}
	return innerSum(terms, axes)
}
