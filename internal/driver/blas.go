package driver

import "github.com/gonda/gonda/internal/dtype"

// Gemm is C = Alpha·op(A)·op(B) + Beta·C for each of Batch products, under cuBLAS's conventions:
// matrices are column-major, op(A) is M×K and op(B) is K×N. All of M, N, K and Batch are at least 1.
// C is not read when Beta is 0. Float16 is summed in float32. In a batch of several, the strides
// are ones that [Gemm.Batches] takes.
type Gemm struct {
	DType       dtype.DType
	M, N, K     int
	Batch       int
	Alpha, Beta complex128
	A, B, C     Matrix
	// TF32 lets the factors of a float32 or complex64 product be rounded to 11 bits.
	TF32 bool
}

// Batches reports whether cuBLAS can be trusted with the batch strides. Its manual forbids results
// that overlap, and promises nothing for negative strides or for inputs that overlap in part. It has
// refused a call with interleaved results and such an input, so results must lie one after another.
func (g *Gemm) Batches() bool {
	run := func(m *Matrix, rows, columns int) (length, count int) {
		if m.Transposed {
			return columns, rows
		}
		return rows, columns
	}
	a, _ := run(&g.A, g.M, g.K)
	b, _ := run(&g.B, g.K, g.N)
	c, count := run(&g.C, g.M, g.N)
	return (g.A.BatchStride == 0 || g.A.BatchStride >= a) && (g.B.BatchStride == 0 || g.B.BatchStride >= b) &&
		g.C.BatchStride >= (count-1)*g.C.Leading+c
}

// Matrix is an operand of a BLAS call. Its distances count elements.
type Matrix struct {
	Ptr Ptr
	// Leading is the distance between columns as stored.
	Leading int
	// BatchStride is the distance between the matrices of a batch. It may be 0 for an input.
	BatchStride int
	Transposed  bool
}
