package random

import (
	"math"
	"slices"

	"github.com/gonda/gonda/internal/bridge"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
	"github.com/gonda/gonda/ndarray"
)

// Bits draws uint32s. Element i of draw number n is word i%4 of the Philox block whose counter is
// (i/4, n), each as 64 bits with the low word first.
func (g *Generator) Bits(shape ...int) ndarray.Expr { return g.draw(rawBits, shape) }

// Random draws evenly from [0, 1). Here and in the other distributions of floats, d is Float32 or Float64.
func (g *Generator) Random(d ndarray.DType, shape ...int) ndarray.Expr {
	return g.drawFloats(uniform, d, shape)
}

// StandardNormal draws from the normal distribution with mean 0 and standard deviation 1.
func (g *Generator) StandardNormal(d ndarray.DType, shape ...int) ndarray.Expr {
	return g.drawFloats(normal, d, shape)
}

// StandardExponential draws from the exponential distribution with mean 1.
func (g *Generator) StandardExponential(d ndarray.DType, shape ...int) ndarray.Expr {
	return g.drawFloats(exponential, d, shape)
}

// Uniform draws evenly from low up to high, which rounding can reach. Here and in [Generator.Normal]
// and [Generator.Exponential], a parameter is a number, or an array that broadcasts to the shape.
func (g *Generator) Uniform(d ndarray.DType, low, high any, shape ...int) ndarray.Expr {
	width := ndarray.Scalar(high).Sub(low)
	from, lowIsNumber := bridge.Node(low).Weak()
	if to, isNumber := bridge.Node(high).Weak(); isNumber && lowIsNumber && to.Source.Kind() != dtype.Complex {
		width = ndarray.Scalar(to.Float() - from.Float())
	}
	return shifted("uniform", stretched("uniform", "high - low", g.Random(d, shape...), width), low)
}

// Normal draws from the normal distribution with the given mean and standard deviation.
func (g *Generator) Normal(d ndarray.DType, mean, deviation any, shape ...int) ndarray.Expr {
	return shifted("normal", stretched("normal", "the deviation", g.StandardNormal(d, shape...), deviation), mean)
}

// Exponential draws from the exponential distribution with the given mean.
func (g *Generator) Exponential(d ndarray.DType, mean any, shape ...int) ndarray.Expr {
	return stretched("exponential", "the mean", g.StandardExponential(d, shape...), mean)
}

// Integers draws from low up to but not including high, with no bias. d is any integer dtype that holds them.
func (g *Generator) Integers(d ndarray.DType, low, high int, shape ...int) ndarray.Expr {
	const op = "integers"
	if !d.IsInteger() {
		return failf(op, errs.DType, "%v is not an integer dtype", d)
	}
	if low >= high {
		return failf(op, errs.Value, "there is no integer from %d up to %d", low, high)
	}
	for _, end := range []int{low, high - 1} {
		if _, err := dtype.Int(end).As(d); err != nil {
			return fail(op, err)
		}
	}
	count := uint64(high - low)
	return g.draw(integers, shape, word(uint64(low)), word(count), word(-count%count)).AsType(d)
}

func (g *Generator) drawFloats(f floats, d ndarray.DType, shape []int) ndarray.Expr {
	if f[d] == nil {
		return failf(f[dtype.Float32].name, errs.DType, "floats are drawn as float32 or float64, not %v", d)
	}
	return g.draw(f[d], shape)
}

func stretched(op, what string, draws ndarray.Expr, scale any) ndarray.Expr {
	if value, isNumber := bridge.Node(scale).Weak(); isNumber && (value.Float() < 0 || math.IsInf(value.Float(), 0)) {
		return failf(op, errs.Value, "%s is %v, but must be finite and not negative", what, value)
	}
	return draws.Mul(parameter(op, draws, scale))
}

func shifted(op string, draws ndarray.Expr, by any) ndarray.Expr {
	return draws.Add(parameter(op, draws, by))
}

// parameter converts an operand so that it changes neither the dtype nor the shape of some draws.
func parameter(op string, draws ndarray.Expr, operand any) ndarray.Expr {
	n := bridge.Node(operand)
	if n.DType.Kind() == dtype.Complex {
		return failf(op, errs.DType, "a parameter is complex")
	}
	if shape, err := layout.Broadcast(draws.Shape(), n.Shape); err != nil || !slices.Equal(shape, draws.Shape()) {
		return failf(op, errs.Shape, "a parameter of shape %s does not broadcast to %s", layout.Format(n.Shape), layout.Format(draws.Shape()))
	}
	if _, isNumber := n.Weak(); isNumber || draws.Err() != nil {
		return exprOf(n)
	}
	return exprOf(plan.Cast(n, draws.DType()))
}
