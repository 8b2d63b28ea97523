package driver

import "github.com/gonda/gonda/internal/dtype"

// Gemm is C = Alpha·op(A)·op(B) + Beta·C for each of Batch products, under cuBLAS's conventions:
// matrices are column-major, op(A) is M×K and op(B) is K×N. All of M, N, K and Batch are at least 1.
// C is not read when Beta is 0. Float16 is summed in float32, and float32 never as TF32.
type Gemm struct {
	DType       dtype.DType
	M, N, K     int
	Batch       int
	Alpha, Beta complex128
	A, B, C     Matrix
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
