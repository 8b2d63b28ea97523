package linalg

import (
	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/ndarray"
)

// Some of the libraries' routines square numbers that LAPACK's do not, and so go wrong far from 1.
// Their input is scaled by powers of two, which is exact.

// peaks computes the largest magnitude along some axes, which are kept. It is not finite unless all are.
func (b *batch) peaks(a expr, axes ...int) expr {
	return b.Load(b.Copy(a.Abs().Max(axes...).KeepDims()))
}

// towardOne returns the powers of two that bring some magnitudes closest to 1. Their inverses are finite.
func towardOne(magnitudes expr) expr {
	most := 1022
	if magnitudes.DType() == ndarray.Float32 {
		most = 126
	}
	_, exponent := magnitudes.Frexp()
	return ndarray.Ones(magnitudes.DType()).Ldexp(exponent.Neg().Clip(-most, most))
}

// factoriseLU fills lu with the factors of a. The operands hold lu as the routine wants it.
func (b *batch) factoriseLU(a expr, lu cuda.View, o operands) {
	_, n, m := extents(lu)
	columns, call := a.MatrixTranspose(), driver.LAPACKCall{Routine: driver.Getrf, DType: lu.DType, M: m, N: n}
	if !b.together || !isComplex(lu.DType) {
		b.Store(lu, columns)
		b.run(call, o)
		return
	}
	// cuBLAS compares complex pivots by their squares. A column's scale changes only that column of U.
	factors := towardOne(b.peaks(columns, -1))
	b.Store(lu, columns.Mul(factors))
	b.run(call, o)
	inU := ndarray.Ones(ndarray.Bool, n, m).Tril(0)
	b.Store(lu, inU.Where(b.Load(lu).Div(factors), b.Load(lu)))
}
