package ndarray

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/internal/errs"
)

// FromMatrix copies any gonum matrix (dense, sliced, transposed, triangular, symmetric, banded) into
// a new float64 array with two axes, on the default stream.
func FromMatrix(m mat.Matrix) (a *Array, err error) {
	defer catchGonum("from matrix", m, &err)
	rows, columns := m.Dims()
	if rows == 0 || columns == 0 {
		return FromSlice([]float64{}, rows, columns)
	}
	dense, ok := m.(*mat.Dense)
	if !ok || dense.RawMatrix().Stride != columns {
		dense = mat.NewDense(rows, columns, nil)
		dense.Copy(m)
	}
	return FromSlice(dense.RawMatrix().Data[:rows*columns], rows, columns)
}

// FromVector copies a gonum vector into a new float64 array with one axis, on the default stream.
func FromVector(v mat.Vector) (a *Array, err error) {
	defer catchGonum("from vector", v, &err)
	if dense, ok := v.(*mat.VecDense); ok && dense.RawVector().Inc == 1 {
		return FromSlice(dense.RawVector().Data[:v.Len()])
	}
	data := make([]float64, v.Len())
	for i := range data {
		data[i] = v.AtVec(i)
	}
	return FromSlice(data)
}

// FromCMatrix copies a complex gonum matrix into a new complex128 array with two axes, on the
// default stream.
func FromCMatrix(m mat.CMatrix) (a *Array, err error) {
	defer catchGonum("from complex matrix", m, &err)
	rows, columns := m.Dims()
	if dense, ok := m.(*mat.CDense); ok && dense.RawCMatrix().Stride == columns {
		return FromSlice(dense.RawCMatrix().Data[:rows*columns], rows, columns)
	}
	data := make([]complex128, rows*columns)
	for i := range data {
		data[i] = m.At(i/columns, i%columns)
	}
	return FromSlice(data, rows, columns)
}

// catchGonum turns into an error the panic with which gonum answers a nil or malformed value.
func catchGonum(op string, value any, err *error) {
	if cause := recover(); cause != nil {
		*err = errs.New(errs.Value, "%s: the %T is nil or malformed: %v", op, value, cause)
	}
}

// ToDense runs a real operand with two axes and returns it as a gonum matrix. One with no elements
// gives gonum's empty matrix.
func ToDense(operand any) (*mat.Dense, error) {
	return toGonum("to dense", operand, 2, func(shape []int, data []float64) *mat.Dense {
		return mat.NewDense(shape[0], shape[1], data)
	})
}

// ToVecDense runs a real operand with one axis and returns it as a gonum vector. One with no
// elements gives gonum's empty vector.
func ToVecDense(operand any) (*mat.VecDense, error) {
	return toGonum("to vector", operand, 1, func(shape []int, data []float64) *mat.VecDense {
		return mat.NewVecDense(shape[0], data)
	})
}

// ToCDense is [ToDense] for a complex gonum matrix. The operand may be of any dtype.
func ToCDense(operand any) (*mat.CDense, error) {
	return toGonum("to complex dense", operand, 2, func(shape []int, data []complex128) *mat.CDense {
		return mat.NewCDense(shape[0], shape[1], data)
	})
}

func toGonum[T Element, M any](op string, operand any, ndim int, wrap func(shape []int, data []T) *M) (*M, error) {
	e := exprOf(operand)
	if e.NDim() != ndim {
		return nil, e.refusef(op, errs.Shape, "the number of axes must be %d", ndim).Err()
	}
	data, err := ToSlice[T](e)
	switch {
	case err != nil:
		return nil, err
	case len(data) == 0:
		return new(M), nil
	}
	return wrap(e.root.Shape, data), nil
}
