package ndarray

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gonda/gonda/blas"
	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
)

// gemm is a call to cuBLAS, together with the arithmetic that has been folded into it.
type gemm struct {
	tf32 bool
	// scaled is set if the call has a float64 scalar to multiply the product by.
	scaled, negated bool
	// beta multiplies the output's initial value. It is 0 if there is none, or else 1 or -1.
	beta int8
}

func (g gemm) Name() string {
	name := "matmul"
	if g.tf32 {
		name += "_tf32"
	}
	if g.scaled {
		name += "_multiply"
	}
	if g.negated {
		name += "_negative"
	}
	return name + [...]string{"_subtract", "", "_add"}[g.beta+1]
}

func (gemm) Direct() {}

// Accepts leaves out reversed and sliding batches, since a copy is cheaper than a call for each matrix.
func (gemm) Accepts(l layout.Layout) bool {
	rows := len(l.Shape) - 2
	run := 1
	for axis := rows; axis < len(l.Shape); axis++ {
		if l.Strides[axis] == 1 {
			run = max(run, l.Shape[axis])
		}
	}
	for axis, stride := range l.Strides[:rows] {
		if l.Shape[axis] > 1 && stride != 0 && stride < run {
			return false
		}
	}
	return blas.Accepts(l.Shape, l.Strides)
}

func (g gemm) Run(c *plan.Invocation) error {
	o := blas.Options{Alpha: 1, Beta: complex(float64(g.beta), 0), TF32: g.tf32}
	if g.scaled {
		o.Alpha = complex(math.Float64frombits(binary.LittleEndian.Uint64(c.Scalars[0][:])), 0)
	}
	if g.negated {
		o.Alpha = -o.Alpha
	}
	out := c.Out[0]
	batch := out.Shape[:len(out.Shape)-2]
	return blas.Gemm(c.Stream, out, inBatches(c.In[0], batch), inBatches(c.In[1], batch), o)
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

// foldIntoProduct returns the call to cuBLAS that does an elementwise operation on its own result
// too, or nil. The nodes are the operands in the operation's dtype.
func foldIntoProduct(op *codegen.Op, operands []any, nodes []*plan.Node) *plan.Node {
	for side, product := range nodes {
		routine, _ := product.Routine()
		g, ok := routine.(gemm)
		// A float16 product must be rounded before it is used, and the call would not round it.
		if !ok || g.beta != 0 || product.DType == Float16 {
			continue
		}
		scalars, _ := product.Amendments()
		switch {
		case op == opNeg:
			g.negated = !g.negated
			return plan.Amend(product, g, scalars, nil)
		case (op == opMul || op == opDiv && side == 0) && !g.scaled:
			if scale := scaleOf(operands[1-side], op == opDiv, product.DType); scale != nil {
				g.scaled = true
				return plan.Amend(product, g, []*plan.Node{scale}, nil)
			}
		case (op == opAdd || op == opSub) && accumulates(product, nodes[1-side]):
			if g.beta = 1; op == opSub && side == 0 {
				g.beta = -1
			} else if op == opSub {
				g.negated = !g.negated
			}
			return plan.Amend(product, g, scalars, nodes[1-side])
		}
	}
	return nil
}

// accumulates reports whether a product is best added to a term by the call. A term that must be
// computed or stretched costs no more in the next kernel, and a complex beta would turn Inf into NaN.
func accumulates(product, term *plan.Node) bool {
	_, isCall := term.Routine()
	return (term.Memory() != nil || isCall && term != product) && slices.Equal(term.Shape, product.Shape) && product.DType.Kind() == dtype.Float
}

// scaleOf returns a weak real scalar, or its reciprocal, if cuBLAS can take it as alpha. That rules
// out 0, for which it would skip the product and its NaNs, and whatever d does not hold in full.
func scaleOf(operand any, reciprocal bool, d DType) *plan.Node {
	var a argument
	if a.set(operand); !a.weak || a.stream() != nil || imag(a.value.Complex()) != 0 {
		return nil
	}
	scale, limit := a.value.Float(), 0x1p1022
	if d.Real() == Float32 {
		scale, limit = float64(float32(scale)), 0x1p126
	}
	if size := math.Abs(scale); math.IsNaN(size) || size < 1/limit || size > limit {
		return nil
	}
	if reciprocal {
		scale = 1 / scale
	}
	return convert(scale, Float64)
}
