package linalg_test

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/internal/sample"
	"github.com/gonda/gonda/ndarray/linalg"
)

// The shapes lie on both sides of each size at which another routine is chosen.
var squareShapes = [][]int{{64, 64}, {65, 65}, {2, 80, 80}, {2, 129, 129}, {2, 3, 5, 5}, {110, 110}, {130, 3, 3}}

func TestSolveAndInv(t *testing.T) {
	forEach(t, squareShapes, func(p problem) {
		p = p.dominant().reversed()
		a, right := p.upload(), sample.Values(1, p.d, p.n*3)
		b := realForms(right, p.n, 3, nil)[0]
		got := p.run(linalg.Solve(a, sample.Upload(p, p.d, right, p.n, 3)), linalg.Inv(a))
		for i, form := range p.forms() {
			var x, inverse mat.Dense
			require.NoError(p, errors.Join(x.Solve(form, b), inverse.Inverse(form)))
			p.near(&x, got[0][i], "solve")
			p.near(&inverse, got[1][i], "inv")
		}
	})
}

func TestSolveSharesOneMatrix(t *testing.T) {
	forEach(t, [][]int{{4, 4}}, func(p problem) {
		p = p.dominant()
		// The larger batch has too many columns for the batched routine.
		for _, count := range []int{3, 2100} {
			right := sample.Values(1, p.d, count*p.n*2)
			x := sample.Download(p, linalg.Solve(p.upload(), sample.Upload(p, p.d, right, count, p.n, 2)))[0]
			a, solutions := p.forms()[0], realForms(x, p.n, 2, nil)
			for i, b := range realForms(right, p.n, 2, nil) {
				p.near(b, product(a, solutions[i]), "solve")
			}
		}
	})
}

func TestSolveTriangular(t *testing.T) {
	forEach(t, [][]int{{65, 65}, {3, 4, 4}}, func(p problem) {
		a, right := p.dominant().upload(), sample.Values(1, p.d, p.n)
		for _, part := range []linalg.Triangle{linalg.Lower, linalg.Upper, linalg.UnitLower, linalg.UnitUpper} {
			x := sample.Download(p, linalg.SolveTriangular(a, sample.Upload(p, p.d, right, p.n), part))[0]
			upper := part == linalg.Upper || part == linalg.UnitUpper
			for i, triangle := range realForms(p.values, p.n, p.n, func(matrix []complex128, i, j int) complex128 {
				if i == j && part >= linalg.UnitLower {
					return 1
				} else if i != j && i < j != upper {
					return 0
				}
				return matrix[i*p.n+j]
			}) {
				// A unit triangle is ill conditioned, so it is the residual that is small.
				solution, residual := realForms(x, p.n, 1, nil)[i], realForms(right, p.n, 1, nil)[0]
				residual.Sub(residual, product(triangle, solution))
				assert.Less(p, mat.Norm(residual, 2), p.tolerance()*mat.Norm(triangle, 2)*mat.Norm(solution, 2))
			}
		}
	})
}

func TestLU(t *testing.T) {
	forEach(t, [][]int{{2, 5, 5}, {40, 33}, {2, 20, 35}}, func(p problem) {
		got := p.run(linalg.LU(p.upload()))
		for i, a := range p.forms() {
			permutation, l, u := got[0][i], got[1][i], got[2][i]
			p.near(a, product(permutation, l, u), "p l u")
			p.orthonormal(permutation, "p")
			p.upperTriangular(l.T(), "l")
			p.upperTriangular(u, "u")
			assert.Equal(p, 1.0, l.At(2, 2))
		}
	})
}

func TestDeterminants(t *testing.T) {
	forEach(t, [][]int{{3, 6, 6}, {33, 33}, {65, 65}, {2, 35, 35}}, func(p problem) {
		p = p.dominant().reversed()
		sign, logAbs := linalg.SlogDet(p.upload())
		got := sample.Download(p, sign, logAbs)
		for i, a := range p.forms() {
			squared, _ := mat.LogDet(a)
			assert.InEpsilon(p, squared/2, real(got[1][i]), p.tolerance())
			assert.InDelta(p, 1, cmplx.Abs(got[0][i]), p.tolerance())
			// Before the rows were reversed, the determinant was near the positive product of the diagonal.
			assert.Greater(p, real(got[0][i])*math.Pow(-1, float64(p.n/2)), 0.5)
		}
	})
}

func TestCholesky(t *testing.T) {
	forEach(t, [][]int{{70, 70}, {3, 40, 40}, {2, 5, 5}, {1, 1}}, func(p problem) {
		a := p.dominant().upload()
		got := p.run(linalg.Cholesky(a), linalg.CholeskyUpper(a.MatrixTranspose()).MatrixTranspose())
		for i, form := range p.hermitian() {
			var want mat.Cholesky
			require.True(p, want.Factorize(mat.NewSymDense(2*p.n, form.RawMatrix().Data)))
			p.near(want.RawU().T(), got[0][i], "lower")
			p.near(want.RawU().T(), got[1][i], "upper")
		}
	})
}

var oblongShapes = [][]int{{2, 32, 20}, {3, 7}, {45, 33}, {2, 33, 45}, {33, 33}, {130, 9}}

func TestQR(t *testing.T) {
	forEach(t, oblongShapes[1:4], func(p problem) {
		for k, qr := range map[int]func(any) (q, r ndarray.Expr){min(p.m, p.n): linalg.QR, p.m: linalg.QRComplete} {
			q, r := qr(p.upload())
			require.Equal(p, slices.Concat(p.batch, []int{p.m, k}), q.Shape())
			got := p.run(q, r)
			for i, a := range p.forms() {
				p.near(a, product(got[0][i], got[1][i]), "q r")
				p.orthonormal(got[0][i], "q")
				p.upperTriangular(got[1][i], "r")
			}
		}
	})
}

func TestSVD(t *testing.T) {
	forEach(t, oblongShapes, func(p problem) {
		a, k := p.upload(), 2*min(p.m, p.n)
		reduced, full, alone := p.run(linalg.SVDReduced(a)), p.run(linalg.SVD(a)), p.run(linalg.SVDVals(a))
		for i, form := range p.forms() {
			var want mat.SVD
			require.True(p, want.Factorize(form, mat.SVDNone))
			p.near(mat.NewDiagDense(k, want.Values(nil)), alone[0][i], "values alone")
			for _, got := range [][][]*mat.Dense{reduced, full} {
				u, s, vh := got[0][i], got[1][i], got[2][i]
				p.near(alone[0][i], s, "values")
				p.near(form, product(u.Slice(0, 2*p.m, 0, k), s, vh.Slice(0, k, 0, 2*p.n)), "u s vh")
				p.orthonormal(u, "u")
				p.orthonormal(vh.T(), "vh")
			}
			assert.Equal(p, []int{2 * p.m, 2 * p.n}, []int{full[0][i].RawMatrix().Cols, full[2][i].RawMatrix().Rows})
		}
	})
}

func TestEigh(t *testing.T) {
	forEach(t, [][]int{{32, 32}, {33, 33}, {71, 71}, {129, 129}, {2, 3, 5, 5}, {3, 40, 40}}, func(p problem) {
		a := p.dominant().upload()
		got, alone := p.run(linalg.Eigh(a)), p.run(linalg.Eigvalsh(a))
		for i, form := range p.hermitian() {
			var want mat.EigenSym
			require.True(p, want.Factorize(mat.NewSymDense(2*p.n, form.RawMatrix().Data), false))
			p.near(mat.NewDiagDense(2*p.n, want.Values(nil)), alone[0][i], "values alone")
			p.near(alone[0][i], got[0][i], "values")
			p.near(form, product(got[1][i], got[0][i], got[1][i].T()), "v w vh")
			p.orthonormal(got[1][i], "v")
		}
	})
}

func onCPU(t testing.TB) bool {
	s, err := cuda.DefaultStream()
	require.NoError(t, err)
	return s.Device().Properties().SerialThreads
}

func TestEig(t *testing.T) {
	forEach(t, [][]int{{2, 7, 7}, {3, 3}, {40, 40}}, func(p problem) {
		a := p.upload()
		if p.d != p.d.Real() && onCPU(p) {
			_, err := linalg.Eigvals(a).Eval()
			require.ErrorIs(p, err, errors.ErrUnsupported)
			return
		}
		got, alone := p.run(linalg.Eig(a)), p.run(linalg.Eigvals(a))
		for i, form := range p.forms() {
			values, vectors := got[0][i], got[1][i]
			p.near(product(form, vectors), product(vectors, values), "a v = v w")
			assert.InEpsilon(p, math.Sqrt(float64(2*p.n)), mat.Norm(vectors, 2), p.tolerance(), "unit vectors")
			assert.InDelta(p, mat.Trace(form), mat.Trace(alone[0][i]), p.tolerance()*mat.Norm(form, 2))
			assert.InEpsilon(p, mat.Norm(values, 2), mat.Norm(alone[0][i], 2), p.tolerance())
		}
	})
}

func TestLeastSquares(t *testing.T) {
	forEach(t, [][]int{{2, 60, 5}, {3, 20}}, func(p problem) {
		a, right := p.upload(), sample.Values(1, p.d, p.m)
		x, residuals, rank, _ := linalg.Lstsq(a, sample.Upload(p, p.d, right, p.m))
		got, b := sample.Download(p, x, residuals, rank), realForms(right, p.m, 1, nil)[0]
		inverses := p.run(linalg.Pinv(a))[0]
		for i, form := range p.forms() {
			var want, residual mat.Dense
			require.NoError(p, want.Solve(form, b))
			p.near(&want, realForms(got[0], p.n, 1, nil)[i], "lstsq")
			p.near(&want, product(inverses[i], b), "pinv")
			residual.Sub(product(form, &want), b)
			assert.InDelta(p, math.Pow(mat.Norm(&residual, 2), 2)/2, real(got[1][i]), p.tolerance()*float64(p.m))
			assert.EqualValues(p, min(p.m, p.n), real(got[2][i]))
		}
	})
}
