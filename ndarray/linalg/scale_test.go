package linalg_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/cmplxs"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/internal/sample"
	"github.com/gonda/gonda/ndarray/linalg"
)

// unscaled has results that should not depend on the scale by which a matrix was multiplied.
var unscaled = map[string]func(a ndarray.Expr, scale float64) ndarray.Expr{
	"inv":      func(a ndarray.Expr, scale float64) ndarray.Expr { return linalg.Inv(a.Flip(-2)).Mul(scale) },
	"triangle": func(a ndarray.Expr, _ float64) ndarray.Expr { return linalg.SolveTriangular(a, a, linalg.Upper) },
	"solve":    func(a ndarray.Expr, _ float64) ndarray.Expr { return linalg.Solve(a.Flip(-2), a) },
	"lu": func(a ndarray.Expr, scale float64) ndarray.Expr {
		p, l, u := linalg.LU(a.Flip(-2))
		return p.Matmul(l).Matmul(u.Div(scale))
	},
	"cholesky": func(a ndarray.Expr, scale float64) ndarray.Expr { return linalg.Cholesky(a).Mul(1 / math.Sqrt(scale)) },
	"eigvalsh": func(a ndarray.Expr, scale float64) ndarray.Expr { return linalg.Eigvalsh(a).Div(scale) },
	"svdvals":  func(a ndarray.Expr, scale float64) ndarray.Expr { return linalg.SVDVals(a).Div(scale) },
	"eigvals":  func(a ndarray.Expr, scale float64) ndarray.Expr { return linalg.Eigvals(a).Abs().Sort(-1).Div(scale) },
	"qr": func(a ndarray.Expr, scale float64) ndarray.Expr {
		q, r := linalg.QR(a)
		return q.Matmul(r.Mul(1 / scale))
	},
	"svd": func(a ndarray.Expr, scale float64) ndarray.Expr {
		u, s, vh := linalg.SVD(a)
		return u.Mul(s.Div(scale).ExpandDims(-2)).Matmul(vh)
	},
	"eigh": func(a ndarray.Expr, scale float64) ndarray.Expr {
		w, v := linalg.Eigh(a)
		return v.Mul(w.Div(scale).ExpandDims(-2)).Matmul(v.Conj().MatrixTranspose())
	},
}

func TestAMatrixMayHaveAnyScale(t *testing.T) {
	forEach(t, [][]int{{3, 8, 8}, {50, 50}, {4, 40, 40}, {130, 130}}, func(p problem) {
		// The squares of the elements, or of their rounding errors, are beyond the dtype's range.
		scales := []float64{0x1p-700, 0x1p-500, 0x1p700}
		if p.d.Real() == ndarray.Float32 {
			scales = []float64{0x1p-90, 0x1p-50, 0x1p90}
		}
		random := p.dominant().upload()
		repeated := ndarray.Identity(p.d, p.n).Mul(p.n).Add(1).BroadcastTo(random.Shape()...)
		for name, f := range unscaled {
			if name == "eigvals" && p.d != p.d.Real() && onCPU(p) {
				continue
			}
			for kind, a := range map[string]ndarray.Expr{"random": random, "repeated": repeated} {
				want := sample.Download(p, f(a, 1))[0]
				for _, scale := range scales {
					got, err := ndarray.ToSlice[complex128](f(a.Mul(scale), scale))
					if assert.NoError(p, err, "%s of %s at %g", name, kind, scale) {
						assert.LessOrEqual(p, cmplxs.Distance(want, got, 2), p.tolerance()*cmplxs.Norm(want, 2), "%s of %s at %g", name, kind, scale)
					}
				}
			}
		}
	})
}

func TestEighOfRepeatedValuesAndOfZero(t *testing.T) {
	forEach(t, [][]int{{20, 20}, {50, 50}, {130, 130}}, func(p problem) {
		for _, a := range list(ndarray.Identity(p.d, p.n).Add(1), ndarray.Zeros(p.d, p.n, p.n)) {
			w, v := linalg.Eigh(a)
			got := p.run(a, w, v)
			p.near(got[0][0], product(got[2][0], got[1][0], got[2][0].T()), "v w vh")
			p.orthonormal(got[2][0], "v")
		}
	})
}

func TestAMatrixNearTheTopOfTheRange(t *testing.T) {
	const scale = 0x1p1022
	for _, d := range []ndarray.DType{f64, ndarray.Complex128} {
		a := sample.Upload(t, d, []complex128{1, 1, 1, 1, -1, 1, 1, 1, 0}, 3, 3).Expr
		for _, name := range []string{"eigvalsh", "svdvals"} {
			got := sample.Download(t, unscaled[name](a, 1), unscaled[name](a.Mul(scale), scale))
			assert.Less(t, cmplxs.Distance(got[0], got[1], 2), 1e-14, "%s in %v", name, d)
		}
	}
}

func TestAComplexLUKeepsSmallElementsBesideLargeOnes(t *testing.T) {
	a := sample.Upload(t, ndarray.Complex64, []complex128{0x1p80, 0x1p80, 0, 0x1p-60, 1, 0x1p40, 0, 0x1p-70, 1, 0, 0, 0x1p-120}, 3, 2, 2)
	got := sample.Download(t, linalg.Det(a).Div(sample.Upload(t, ndarray.Complex64, []complex128{0x1p20, 0x1p-70, 0x1p-120}, 3)))[0]
	assert.Less(t, cmplxs.Distance([]complex128{1, 1, 1}, got, 2), 1e-6)
}
