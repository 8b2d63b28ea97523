package ndarray

import (
	"slices"

	"github.com/gonda/gonda/blas"
	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
)

// Matmul is NumPy's e @ other. The last two axes hold the matrices and the others broadcast; a
// vector stands for a row on the left and a column on the right.
//
// Floats and complex numbers go to cuBLAS, without a copy where it can take their layout, and never
// as TF32. Integers, bools and the product of two vectors go to a generated reduction.
func (e Expr) Matmul(other any) Expr {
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
	product := multiplyMatrices(left, right, shape)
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

func multiplyMatrices(left, right *plan.Node, shape []int) *plan.Node {
	d := dtype.Promote(left.DType, right.DType)
	left, right = plan.Cast(left, d), plan.Cast(right, d)
	last := len(shape) - 1
	if d.IsInexact() && shape[last]*shape[last-1] > 1 && layout.Size(left.Shape) > 0 {
		return plan.Library(matmulRoutine{}, []plan.Output{{Shape: shape, DType: d}}, left, right)[0]
	}
	working := d
	if d == Float16 {
		working = Float32
	}
	left = plan.Reshape(plan.Cast(left, working), append(slices.Clip(left.Shape), 1))
	right = plan.Reshape(plan.Cast(right, working), slices.Insert(slices.Clone(right.Shape), len(right.Shape)-2, 1))
	terms := Expr{left}.Mul(Expr{right}).root
	if terms.Err() != nil {
		return terms
	}
	return plan.Cast(plan.Reduce(codegen.Sum.Func(working, Int32), terms.Shape, []int{last}, terms)[0], d)
}

type matmulRoutine struct{}

func (matmulRoutine) Name() string { return "matmul" }

func (matmulRoutine) Accepts(l layout.Layout) bool { return blas.Accepts(l.Shape, l.Strides) }

func (matmulRoutine) Run(c *plan.Invocation) error {
	batch := c.Out[0].Shape[:len(c.Out[0].Shape)-2]
	return blas.Matmul(c.Stream, c.Out[0], inBatches(c.In[0], batch), inBatches(c.In[1], batch))
}

// inBatches stretches the batch axes of some matrices.
func inBatches(v cuda.View, batch []int) cuda.View {
	matrix := len(v.Shape) - 2
	if slices.Equal(v.Shape[:matrix], batch) {
		return v
	}
	stretched := layout.Layout{Shape: v.Shape, Strides: v.Strides}.BroadcastTo(slices.Concat(batch, v.Shape[matrix:]))
	v.Shape, v.Strides = stretched.Shape, stretched.Strides
	return v
}
