package blas

import "gonum.org/v1/gonum/blas"

// Cgemm sets C to alpha * op(A) * op(B) + beta * C.
func (x Adapter) Cgemm(tA, tB blas.Transpose, m, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !gemm(x, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Cgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Csymm multiplies by a symmetric matrix.
func (x Adapter) Csymm(side blas.Side, ul blas.Uplo, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !symm(x, symmetric, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Csymm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Csyrk makes a symmetric update of rank k.
func (x Adapter) Csyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, beta complex64, c []complex64, ldc int) {
	if !rankUpdate(x, symmetric, 1, ul, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		x.native.Csyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Csyr2k makes a symmetric update of rank 2k.
func (x Adapter) Csyr2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !rankUpdate(x, symmetric, 2, ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Csyr2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Chemm multiplies by a Hermitian matrix.
func (x Adapter) Chemm(side blas.Side, ul blas.Uplo, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta complex64, c []complex64, ldc int) {
	if !symm(x, hermitian, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Chemm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Cherk makes a Hermitian update of rank k.
func (x Adapter) Cherk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []complex64, lda int, beta float32, c []complex64, ldc int) {
	if !rankUpdate(x, hermitian, 1, ul, t, n, k, complex(alpha, 0), a, lda, a, lda, complex(beta, 0), c, ldc) {
		x.native.Cherk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Cher2k makes a Hermitian update of rank 2k.
func (x Adapter) Cher2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex64, a []complex64, lda int, b []complex64, ldb int, beta float32, c []complex64, ldc int) {
	if !rankUpdate(x, hermitian, 2, ul, t, n, k, alpha, a, lda, b, ldb, complex(beta, 0), c, ldc) {
		x.native.Cher2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Ctrmm multiplies by a triangular matrix.
func (x Adapter) Ctrmm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int) {
	triangular[complex64]{x, false, x.native.Ctrmm, x.Cgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Ctrsm solves triangular systems.
func (x Adapter) Ctrsm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int) {
	triangular[complex64]{x, true, x.native.Ctrsm, x.Cgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Zgemm sets C to alpha * op(A) * op(B) + beta * C.
func (x Adapter) Zgemm(tA, tB blas.Transpose, m, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !gemm(x, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Zgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zsymm multiplies by a symmetric matrix.
func (x Adapter) Zsymm(side blas.Side, ul blas.Uplo, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !symm(x, symmetric, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Zsymm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zsyrk makes a symmetric update of rank k.
func (x Adapter) Zsyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, beta complex128, c []complex128, ldc int) {
	if !rankUpdate(x, symmetric, 1, ul, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		x.native.Zsyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Zsyr2k makes a symmetric update of rank 2k.
func (x Adapter) Zsyr2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !rankUpdate(x, symmetric, 2, ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Zsyr2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zhemm multiplies by a Hermitian matrix.
func (x Adapter) Zhemm(side blas.Side, ul blas.Uplo, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta complex128, c []complex128, ldc int) {
	if !symm(x, hermitian, side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		x.native.Zhemm(side, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Zherk makes a Hermitian update of rank k.
func (x Adapter) Zherk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []complex128, lda int, beta float64, c []complex128, ldc int) {
	if !rankUpdate(x, hermitian, 1, ul, t, n, k, complex(alpha, 0), a, lda, a, lda, complex(beta, 0), c, ldc) {
		x.native.Zherk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Zher2k makes a Hermitian update of rank 2k.
func (x Adapter) Zher2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha complex128, a []complex128, lda int, b []complex128, ldb int, beta float64, c []complex128, ldc int) {
	if !rankUpdate(x, hermitian, 2, ul, t, n, k, alpha, a, lda, b, ldb, complex(beta, 0), c, ldc) {
		x.native.Zher2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Ztrmm multiplies by a triangular matrix.
func (x Adapter) Ztrmm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int) {
	triangular[complex128]{x, false, x.native.Ztrmm, x.Zgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}

// Ztrsm solves triangular systems.
func (x Adapter) Ztrsm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int) {
	triangular[complex128]{x, true, x.native.Ztrsm, x.Zgemm}.run(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
}
