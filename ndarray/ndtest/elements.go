package ndtest

import (
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
)

// elements gives Go numbers by their position in C order.
type elements func(position int) any

// answerOf returns the elements of want, if it fits the shape.
func answerOf(want any, shape []int) (at elements, err error) {
	v := reflect.ValueOf(want)
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errs.New(errs.Value, "the answer is a nil %T", want)
	}
	var rows, columns int
	switch m := want.(type) {
	case mat.Matrix:
		rows, columns = m.Dims()
		at = func(i int) any { return m.At(i/columns, i%columns) }
	case mat.CMatrix:
		rows, columns = m.Dims()
		at = func(i int) any { return m.At(i/columns, i%columns) }
	default:
		if v.Kind() != reflect.Slice || !dtype.OfType(v.Type().Elem()).Valid() {
			return nil, errs.New(errs.Value, "the answer is a mat.Matrix, a mat.CMatrix, a mat.Vector or a slice of numbers, not %T", want)
		}
		if v.Len() != layout.Size(shape) {
			return nil, errs.New(errs.Shape, "the shape is %s, but there should be %d elements", layout.Format(shape), v.Len())
		}
		return func(i int) any { return v.Index(i).Interface() }, nil
	}
	_, isVector := want.(mat.Vector)
	if !slices.Equal(shape, []int{rows, columns}) && (!isVector || !slices.Equal(shape, []int{rows * columns})) {
		return nil, errs.New(errs.Shape, "the shape is %s, but should be (%d, %d)", layout.Format(shape), rows, columns)
	}
	return at, nil
}

// download reads an expression in the widest Go type of its kind.
func download(e ndarray.Expr) (elements, error) {
	switch e.DType().Kind() {
	case dtype.Boolean:
		return downloadAs[bool](e)
	case dtype.Signed:
		return downloadAs[int64](e)
	case dtype.Unsigned:
		return downloadAs[uint64](e)
	case dtype.Complex:
		return downloadAs[complex128](e)
	}
	return downloadAs[float64](e)
}

func downloadAs[T ndarray.Element](e ndarray.Expr) (elements, error) {
	values, err := ndarray.ToSlice[T](e)
	return func(i int) any { return values[i] }, err
}
