package main

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/mat"
)

// linalgReferences each serve the small and the large workload. A failed factorisation gives no
// elements, which no result matches.
var linalgReferences = map[string]reference{
	"linalg/batched_matmul": wantBatchedMatmul,
	"linalg/solve":          wantSolve,
	"linalg/cholesky":       wantCholesky,
	"linalg/svd":            wantSingularValues,
	"linalg/eigh":           wantEigenvalues,
	"linalg/fft":            wantTransform,
	"linalg/fft2":           wantTransform,
}

// wantBatchedMatmul takes the matrices to be square.
func wantBatchedMatmul(x []grid) (out []float64) {
	_, n := x[0].Dims()
	for len(out) < len(flat(x[0])) {
		next := func(g grid) grid { return mat.NewDense(n, n, flat(g)[len(out):][:n*n]) }
		out = append(out, wantMatmul([]grid{next(x[0]), next(x[1])})...)
	}
	return out
}

func wantPositiveDefinite(a grid) *mat.SymDense {
	n, _ := a.Dims()
	var sum mat.Dense
	sum.Add(a, a.T())
	sum.Add(&sum, mat.NewDiagDense(n, slices.Repeat([]float64{float64(n)}, n)))
	return mat.NewSymDense(n, flat(&sum))
}

func wantSolve(x []grid) []float64 {
	var solution mat.Dense
	if solution.Solve(wantPositiveDefinite(x[0]), x[1].T()) != nil {
		return nil
	}
	return flat(&solution)
}

func wantCholesky(x []grid) []float64 {
	var factors mat.Cholesky
	if !factors.Factorize(wantPositiveDefinite(x[0])) {
		return nil
	}
	return flat(mat.DenseCopyOf(factors.RawU().T()))
}

func wantSingularValues(x []grid) []float64 {
	var factors mat.SVD
	if !factors.Factorize(x[0], mat.SVDNone) {
		return nil
	}
	return factors.Values(nil)
}

func wantEigenvalues(x []grid) []float64 {
	var factors mat.EigenSym
	if !factors.Factorize(wantPositiveDefinite(x[0]), false) {
		return nil
	}
	return factors.Values(nil)
}

// wantTransform transforms along both axes, and gives the real parts and then the imaginary ones.
func wantTransform(x []grid) []float64 {
	m, n := x[0].Dims()
	out, plan := make([]float64, 2*m*n), fourier.NewCmplxFFT(n)
	for row := range m {
		values := make([]complex128, n)
		for j := range values {
			values[j] = complex(x[0].At(row, j), x[1].At(row, j))
		}
		for j, coefficient := range plan.Coefficients(nil, values) {
			for i := range m {
				term := coefficient * cmplx.Rect(1, -2*math.Pi*float64(i*row)/float64(m))
				out[i*n+j] += real(term)
				out[(m+i)*n+j] += imag(term)
			}
		}
	}
	return out
}
