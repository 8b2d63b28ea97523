package nvidia

import (
	"math"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

// scalars holds alpha and beta in the type that a product is computed in. Allocated alone, it has
// the 16-byte alignment of cuDoubleComplex.
type scalars [2]complex128

// set stores a value. A real type reads only the first half of a complex one.
func (s *scalars) set(i int, value complex128, compute int32) unsafe.Pointer {
	p := unsafe.Pointer(&s[i])
	if compute != blasCompute64 {
		*(*complex64)(p) = complex64(value)
	} else {
		s[i] = value
	}
	return p
}

func blasTypes(d dtype.DType) (element, compute int32, err error) {
	switch d {
	case dtype.Float16:
		return blasFloat16, blasCompute32, nil
	case dtype.Float32:
		return blasFloat32, blasCompute32, nil
	case dtype.Float64:
		return blasFloat64, blasCompute64, nil
	case dtype.Complex64:
		return blasComplex64, blasCompute32, nil
	case dtype.Complex128:
		return blasComplex128, blasCompute64, nil
	}
	return 0, 0, errs.New(errs.DType, "cuBLAS does not multiply %s matrices", d)
}

func operation(m *driver.Matrix) int32 {
	if m.Transposed {
		return blasTransposed
	}
	return blasAsStored
}

func (s *stream) Gemm(g *driver.Gemm) error {
	element, compute, err := blasTypes(g.DType)
	if err != nil {
		return err
	}
	if g.C.Transposed {
		return errs.New(errs.Value, "cuBLAS cannot write a transposed product")
	}
	if g.TF32 && g.DType.Real() == dtype.Float32 {
		compute = blasComputeTF32
	}
	return s.withBLAS(func(h *blasHandle) error {
		return s.device.checkBLAS("multiplying matrices", h.gemm(g, element, compute))
	})
}

func (h *blasHandle) gemm(g *driver.Gemm, element, compute int32) blasStatus {
	a, b, c := &g.A, &g.B, &g.C
	alpha, beta := h.scalars.set(0, g.Alpha, compute), h.scalars.set(1, g.Beta, compute)
	if max(g.M, g.N, g.K, g.Batch, a.Leading, b.Leading, c.Leading) > math.MaxInt32 {
		return cublasGemmStridedBatchedEx64(h.handle, operation(a), operation(b), g.M, g.N, g.K,
			alpha, a.Ptr, element, a.Leading, a.BatchStride, b.Ptr, element, b.Leading, b.BatchStride,
			beta, c.Ptr, element, c.Leading, c.BatchStride, g.Batch, compute, blasDefaultAlgorithm)
	}
	m, n, k := int32(g.M), int32(g.N), int32(g.K)
	if g.Batch == 1 {
		return cublasGemmEx(h.handle, operation(a), operation(b), m, n, k,
			alpha, a.Ptr, element, int32(a.Leading), b.Ptr, element, int32(b.Leading),
			beta, c.Ptr, element, int32(c.Leading), compute, blasDefaultAlgorithm)
	}
	return cublasGemmStridedBatchedEx(h.handle, operation(a), operation(b), m, n, k,
		alpha, a.Ptr, element, int32(a.Leading), a.BatchStride, b.Ptr, element, int32(b.Leading), b.BatchStride,
		beta, c.Ptr, element, int32(c.Leading), c.BatchStride, int32(g.Batch), compute, blasDefaultAlgorithm)
}
