package ndarray

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
)

// Array owns device memory, and is the expression that reads all of it.
type Array struct{ Expr }

func newArray(m *device.Memory, d DType, shape []int) *Array {
	return &Array{Expr{plan.Leaf(m, d, layout.Contiguous(shape))}}
}

// Free returns the array's memory to the pool. Work that is already queued is not disturbed; later
// use of the array or its views is [ErrFreed]. It is safe on nil, twice, and from any goroutine.
// An array that is never freed comes back when the garbage collector finds it.
func (a *Array) Free() {
	if a != nil && a.node().Memory() != nil {
		a.root.Memory().Free()
	}
}

// FromSlice copies data, in C order, into a new array on the default stream. With no shape the
// array is a vector. The slice may be reused as soon as FromSlice returns.
func FromSlice[T Element](data []T, shape ...int) (*Array, error) {
	stream, err := device.DefaultStream()
	if err != nil {
		return nil, err
	}
	return FromSliceOn((*cuda.Stream)(stream), data, shape...)
}

// FromSliceOn is [FromSlice] for an array that belongs to the given stream, and so to its device.
func FromSliceOn[T Element](stream *cuda.Stream, data []T, shape ...int) (*Array, error) {
	if shape = slices.Clone(shape); shape == nil {
		shape = []int{len(data)}
	}
	a, err := upload((*device.Stream)(stream), bytesOf(data), dtype.For[T](), shape)
	if err != nil {
		return nil, fmt.Errorf("from slice: %w", err)
	}
	return a, nil
}

func upload(stream *device.Stream, data []byte, d DType, shape []int) (*Array, error) {
	if stream == nil {
		return nil, errs.New(errs.Value, "the stream is nil")
	}
	if err := layout.Check(shape); err != nil {
		return nil, err
	}
	if count := len(data) / d.Size(); count != layout.Size(shape) {
		return nil, errs.New(errs.Shape, "%d elements do not fill shape %s", count, layout.Format(shape))
	}
	m, err := stream.Alloc(len(data))
	if err != nil {
		return nil, err
	}
	if err := stream.Upload(m, 0, data); err != nil {
		m.Free()
		return nil, err
	}
	return newArray(m, d, shape), nil
}

func bytesOf[T Element](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(data[0])))
}

// ToSlice runs an operand and returns its elements in C order. Its dtype is T's, or one that
// converts to T's safely; use [Expr.AsType] for a conversion that loses something.
func ToSlice[T Element](operand any) ([]T, error) {
	var out []T
	err := Run(exprOf(operand).Into(&out))
	return out, err
}

// Item runs an operand of one element and returns that. Dtypes convert as for [ToSlice].
func Item[T Element](operand any) (T, error) {
	var out T
	err := Run(exprOf(operand).Into(&out))
	return out, err
}

// DeviceView says where an array or a view of one lies, which makes it a [cuda.Buffer]: an argument
// for raw kernels, copies and textures. An expression that has not been computed is an error.
func (e Expr) DeviceView() (cuda.View, error) {
	n, err := e.inMemory()
	if err != nil {
		return cuda.View{}, err
	}
	return cuda.View{
		Memory: (*cuda.Memory)(n.Memory()), DType: n.DType, ReadOnly: n.Repeats(),
		Shape: slices.Clone(n.Shape), Strides: slices.Clone(n.Strides), Offset: n.Offset,
	}, nil
}

// inMemory returns the node of an array or a view of one.
func (e Expr) inMemory() (*plan.Node, error) {
	n := e.node()
	if err := n.Err(); err != nil {
		return nil, err
	}
	if n.Memory() == nil {
		return nil, errs.New(errs.Value, "an array or a view of one is needed, but this expression has no memory: call Eval first")
	}
	return n, nil
}

// writable returns the node of an operand that can be written.
func writable(operand any) (*plan.Node, error) {
	n, err := exprOf(operand).inMemory()
	if err == nil && n.Repeats() {
		err = errs.New(errs.Value, "the view of shape %s shows some elements more than once, so it cannot be written", layout.Format(n.Shape))
	}
	return n, err
}
