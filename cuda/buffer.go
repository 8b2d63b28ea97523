package cuda

import (
	"slices"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// DType is an element type. Its method CName gives the type's name in kernel source.
type DType = dtype.DType

// The element types, which are the same values as ndarray's.
const (
	Bool       = dtype.Bool
	Int8       = dtype.Int8
	Uint8      = dtype.Uint8
	Int16      = dtype.Int16
	Uint16     = dtype.Uint16
	Int32      = dtype.Int32
	Uint32     = dtype.Uint32
	Int64      = dtype.Int64
	Uint64     = dtype.Uint64
	Float16    = dtype.Float16
	Float32    = dtype.Float32
	Float64    = dtype.Float64
	Complex64  = dtype.Complex64
	Complex128 = dtype.Complex128
)

// Buffer is typed elements in a Memory. Arrays and their views are Buffers, and so is a View.
type Buffer interface {
	DeviceView() (View, error)
}

// View says where a Buffer's elements lie. Its slices are shared, and must never be changed.
type View struct {
	Memory *Memory
	DType  DType
	// Strides and Offset count elements. Nil Strides mean C order.
	Shape, Strides []int
	Offset         int
	ReadOnly       bool
}

// Pointer returns the place of a buffer's first element. The elements must lie side by side in C order.
func Pointer(b Buffer) (MemoryPointer, error) {
	v, err := contiguousViewOf(b)
	return v.first(), err
}

func (v *View) layout() layout.Layout {
	return layout.Layout{Shape: v.Shape, Strides: v.Strides, Offset: v.Offset}
}

func (v *View) first() MemoryPointer { return v.Memory.At(v.Offset * v.DType.Size()) }

// viewOf returns a view that lies within its memory.
func viewOf(b Buffer) (View, error) {
	if pointer, ok := b.(*View); b == nil || ok && pointer == nil {
		return View{}, unmade("buffer")
	}
	v, err := b.DeviceView()
	if err != nil {
		return v, err
	}
	return v.DeviceView()
}

// DeviceView returns v with its Strides filled in, or an error if it does not lie within its memory.
func (v View) DeviceView() (View, error) {
	m, err := v.Memory.resolve()
	if err != nil {
		return v, err
	}
	if !v.DType.Valid() {
		return v, errs.New(errs.DType, "the view has no element type")
	}
	if err := layout.Check(v.Shape); err != nil {
		return v, err
	}
	if v.Strides == nil {
		v.Strides = layout.Contiguous(v.Shape).Strides
	}
	if len(v.Strides) != len(v.Shape) {
		return v, errs.New(errs.Shape, "shape %s does not go with strides %s", layout.Format(v.Shape), layout.Format(v.Strides))
	}
	if slices.Contains(v.Shape, 0) {
		v.Offset = 0
	} else if count := m.Size() / v.DType.Size(); !v.within(count) {
		return v, errs.New(errs.Index, "shape %s with strides %s at offset %d lies outside memory of %d elements",
			layout.Format(v.Shape), layout.Format(v.Strides), v.Offset, count)
	}
	return v, nil
}

func (v *View) within(count int) bool {
	// These checks keep the span from overflowing.
	for i, extent := range v.Shape {
		if extent > 1 && (v.Strides[i] > count/(extent-1) || v.Strides[i] < -count/(extent-1)) {
			return false
		}
	}
	low, high := v.layout().Span()
	return v.Offset >= 0 && v.Offset < count && low >= 0 && high < count
}

func contiguousViewOf(b Buffer) (View, error) {
	v, err := viewOf(b)
	if err == nil && !v.layout().IsContiguous() {
		err = errs.New(errs.Shape, "shape %s with strides %s is not contiguous, and a pointer has no strides: pass a copy",
			layout.Format(v.Shape), layout.Format(v.Strides))
	}
	return v, err
}

func (v *View) access(mode device.Mode) (device.Access, error) {
	if mode == device.Write && v.ReadOnly {
		return device.Access{}, errs.New(errs.Value, "the view is read-only, and this could write to it")
	}
	region := layout.Region{Layout: v.layout(), ItemSize: v.DType.Size()}
	return device.Access{Memory: (*device.Memory)(v.Memory), Mode: mode, Region: region}, nil
}
