package blas

import "gonum.org/v1/gonum/blas"

// Sgemm sets C to alpha * op(A) * op(B) + beta * C.
func (x Adapter) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !gemm(x, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Ssymm multiplies by a symmetric matrix.
func (x Adapter) Ssymm(side blas.Side, ul blas.Uplo, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !symm(x, symmetric, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Ssymm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Ssyrk makes a symmetric update of rank k.
func (x Adapter) Ssyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if !rankUpdate(x, symmetric, 1, ul, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		x.native.Ssyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Ssyr2k makes a symmetric update of rank 2k.
func (x Adapter) Ssyr2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !rankUpdate(x, symmetric, 2, ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Ssyr2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Strmm multiplies by a triangular matrix.
func (x Adapter) Strmm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	triangular[float32]{x, false, x.native.Strmm, x.Sgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Strsm solves triangular systems.
func (x Adapter) Strsm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	triangular[float32]{x, true, x.native.Strsm, x.Sgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Dgemm sets C to alpha * op(A) * op(B) + beta * C.
func (x Adapter) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !gemm(x, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dsymm multiplies by a symmetric matrix.
func (x Adapter) Dsymm(side blas.Side, ul blas.Uplo, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !symm(x, symmetric, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Dsymm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dsyrk makes a symmetric update of rank k.
func (x Adapter) Dsyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !rankUpdate(x, symmetric, 1, ul, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		x.native.Dsyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Dsyr2k makes a symmetric update of rank 2k.
func (x Adapter) Dsyr2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !rankUpdate(x, symmetric, 2, ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Dsyr2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dtrmm multiplies by a triangular matrix.
func (x Adapter) Dtrmm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	triangular[float64]{x, false, x.native.Dtrmm, x.Dgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Dtrsm solves triangular systems.
func (x Adapter) Dtrsm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	triangular[float64]{x, true, x.native.Dtrsm, x.Dgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}
