// Package blas multiplies matrices in device memory through cuBLAS, in whatever layout it can read
// without a copy. Most programs reach it through ndarray's Matmul. Its [Adapter] puts the device
// behind gonum.
package blas

import (
	"slices"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// Accepts reports whether Matmul can read an operand of shape (batch..., rows, columns) where it lies.
// Each matrix must be a set of evenly spaced, separate rows or columns whose elements are adjacent.
// Batch strides may be anything, but negative or overlapping ones cost a call for each matrix.
// Strides count elements; nil ones mean C order.
func Accepts(shape, strides []int) bool {
	n := len(shape)
	if n < 2 || len(strides) != n {
		return n >= 2 && strides == nil
	}
	_, ok := matrix{shape[n-2], shape[n-1], strides[n-2], strides[n-1]}.storage()
	return ok || slices.Contains(shape, 0)
}

// Matmul queues c = a @ b for shapes (batch..., m, n), (batch..., m, k) and (batch..., k, n).
// An input is shared across a batch by a stride of 0.
//
// The three have one dtype: float16, float32, float64, complex64 or complex128. Float16 is summed in
// float32, and float32 keeps its full precision. Each has a layout that Accepts takes, and c overlaps
// neither itself nor an input.
func Matmul(stream *cuda.Stream, c, a, b cuda.View) error {
	return Gemm(stream, c, a, b, Options{Alpha: 1})
}

// Options are the parameters of [Gemm].
type Options struct {
	// Alpha scales the product, and Beta what c held. Real dtypes take their real parts. As in any
	// BLAS, a term that is scaled by 0 is not read, so its NaNs do not reach the result.
	Alpha, Beta complex128
	// TF32 lets tensor cores round the factors of a float32 or complex64 product to 11 bits.
	TF32 bool
}

// Gemm queues c = Alpha * a @ b + Beta * c, for the operands that [Matmul] takes.
func Gemm(stream *cuda.Stream, c, a, b cuda.View, o Options) error {
	s := (*device.Stream)(stream)
	if !s.Valid() {
		return errs.New(errs.Value, "matmul: the stream is nil or zero")
	}
	if err := check(&c, &a, &b); err != nil {
		return err
	}
	uses := append(make([]device.Access, 0, 4),
		device.Access{Memory: memory(&c), Mode: device.Write, Region: region(&c)},
		device.Access{Memory: memory(&a), Mode: device.Read},
		device.Access{Memory: memory(&b), Mode: device.Read},
	)
	switch {
	case layout.Size(c.Shape) == 0:
		return nil
	case layout.Size(a.Shape) == 0:
		return addZero(s, uses, &c, Options{Alpha: 1, Beta: o.Beta})
	}
	return s.Submit(uses, func(queue driver.Stream) error { return multiply(queue, &c, &a, &b, o) })
}

// addZero serves k = 0, where cuBLAS may leave c as it was. A zero column times a zero row reaches
// every element of c, in any layout, with as few calls as another product.
func addZero(s *device.Stream, uses []device.Access, c *cuda.View, o Options) error {
	last := len(c.Shape) - 1
	size := max(c.Shape[last-1], c.Shape[last]) * c.DType.Size()
	zeros, err := s.Alloc(size)
	if err != nil {
		return err
	}
	defer zeros.Free()
	column := cuda.View{Memory: (*cuda.Memory)(zeros), Shape: slices.Clone(c.Shape), Strides: make([]int, last+1)}
	column.Shape[last], column.Strides[last-1], column.Strides[last] = 1, 1, 1
	return s.Submit(append(uses, device.Access{Memory: zeros, Mode: device.Init}), func(queue driver.Stream) error {
		if err := queue.Memset(zeros.Ptr(), 0, size); err != nil {
			return err
		}
		return multiply(queue, c, &column, &column, o)
	})
}

func memory(v *cuda.View) *device.Memory { return (*device.Memory)(v.Memory) }

func region(v *cuda.View) layout.Region {
	return layout.Region{Layout: layout.Layout{Shape: v.Shape, Strides: v.Strides, Offset: v.Offset}, ItemSize: v.DType.Size()}
}
