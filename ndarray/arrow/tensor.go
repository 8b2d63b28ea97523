package arrow

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/tensor"

	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// FromTensor copies a tensor with any strides into an array in C order.
func FromTensor(t tensor.Interface, options ...Option) (_ *ndarray.Array, err error) {
	im, err := newImporter(options)
	if err != nil {
		return nil, err
	}
	defer im.Free()
	defer catchArrow(t, &err)
	elements := array.MakeFromData(t.Data())
	defer elements.Release()
	flat, _, err := im.column(elements.DataType(), []arrow.Array{elements})
	if err != nil {
		return nil, err
	}
	view, err := flat.DeviceView()
	if err != nil {
		return nil, err
	}
	view.Shape, view.Strides = nil, nil
	for axis, extent := range t.Shape() {
		stride, size := int(t.Strides()[axis]), view.DType.Size()
		if stride%size != 0 {
			return nil, errs.New(errs.Shape, "a stride of %d bytes does not go with %v", stride, view.DType)
		}
		view.Shape, view.Strides = append(view.Shape, int(extent)), append(view.Strides, stride/size)
	}
	strided, err := ndarray.FromView(view)
	if err != nil {
		return nil, fmt.Errorf("the tensor does not fit its data: %w", err)
	}
	return im.Keep(im.Eval(im.Own(strided, nil)))
}

// ToTensor runs an operand and returns it as a row-major tensor. Arrow has those for integers, float32
// and float64.
func ToTensor(operand any) (tensor.Interface, error) {
	e := ndarray.Scalar(operand)
	if d := e.DType(); e.Err() == nil && !d.IsInteger() && d != ndarray.Float32 && d != ndarray.Float64 {
		return nil, errs.New(errs.DType, "Arrow has no tensors of %v: convert it with AsType", d)
	}
	flat, err := ToArray(e.Ravel())
	if err != nil {
		return nil, err
	}
	defer flat.Release()
	var shape []int64
	for _, extent := range e.Shape() {
		shape = append(shape, int64(extent))
	}
	return tensor.New(flat.Data(), shape, nil, nil), nil
}
