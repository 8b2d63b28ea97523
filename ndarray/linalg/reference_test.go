package linalg_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/internal/sample"
)

// A problem is a batch of matrices on the host and on the device. gonum sees each in its real form,
// where x+iy is the block [x -y; y x]. That keeps products and adjoints, and doubles each singular value.
type problem struct {
	*testing.T
	d      ndarray.DType
	batch  []int
	m, n   int
	values []complex128
}

// forEach runs a test on random matrices of each shape.
func forEach(t *testing.T, shapes [][]int, test func(p problem)) {
	t.Parallel()
	for i, shape := range shapes {
		for _, d := range sample.DTypes(i) {
			t.Run(fmt.Sprint(d, shape), func(t *testing.T) {
				t.Parallel()
				last := len(shape) - 1
				test(problem{t, d, shape[:last-1], shape[last-1], shape[last], sample.Values(uint64(i), d, layout.Size(shape))})
			})
		}
	}
}

// dominant adds to the diagonal, which makes square matrices well conditioned and Hermitian ones definite.
func (p problem) dominant() problem {
	for i := range len(p.values) / p.n {
		diagonal := &p.values[i*p.n+i%p.n]
		*diagonal = complex(real(*diagonal)+math.Ceil(3*math.Sqrt(float64(p.n))), 0)
	}
	return p
}

// reversed reverses the rows of each matrix, so that a dominant one needs pivoting.
func (p problem) reversed() problem {
	for matrix := range slices.Chunk(p.values, p.m*p.n) {
		slices.Reverse(matrix)
		for row := range slices.Chunk(matrix, p.n) {
			slices.Reverse(row)
		}
	}
	return p
}

// upload returns the matrices, and checks at the end that they have not been changed.
func (p problem) upload() ndarray.Expr {
	a := sample.Upload(p, p.d, p.values, slices.Concat(p.batch, []int{p.m, p.n})...)
	p.Cleanup(func() {
		require.True(p, slices.Equal(p.values, sample.Download(p, a.Expr)[0]), "the input was changed")
	})
	return a.Expr
}

// realForms returns each matrix, with its elements chosen by at if that is not nil.
func realForms(values []complex128, m, n int, at func(matrix []complex128, i, j int) complex128) (forms []*mat.Dense) {
	for matrix := range slices.Chunk(values, m*n) {
		form := mat.NewDense(2*m, 2*n, nil)
		for k, z := range matrix {
			i, j := k/n, k%n
			if at != nil {
				z = at(matrix, i, j)
			}
			form.Set(2*i, 2*j, real(z))
			form.Set(2*i, 2*j+1, -imag(z))
			form.Set(2*i+1, 2*j, imag(z))
			form.Set(2*i+1, 2*j+1, real(z))
		}
		forms = append(forms, form)
	}
	return forms
}

func (p problem) forms() []*mat.Dense { return realForms(p.values, p.m, p.n, nil) }

// hermitian returns the matrices that have the problem's lower triangles.
func (p problem) hermitian() []*mat.Dense {
	return realForms(p.values, p.m, p.n, func(matrix []complex128, i, j int) complex128 {
		if z := matrix[j*p.n+i]; i < j {
			return complex(real(z), -imag(z))
		}
		return matrix[i*p.n+j]
	})
}

// run computes results together. One with an axis fewer than a batch of matrices becomes diagonal matrices.
func (p problem) run(results ...ndarray.Expr) (forms [][]*mat.Dense) {
	for i, values := range sample.Download(p, results...) {
		require.Equal(p, p.d.Real(), results[i].DType().Real())
		shape := results[i].Shape()[len(p.batch):]
		if len(shape) == 2 {
			forms = append(forms, realForms(values, shape[0], shape[1], nil))
			continue
		}
		n := shape[0]
		diagonals := make([]complex128, len(values)*n)
		for k, z := range values {
			diagonals[k*n+k%n] = z
		}
		forms = append(forms, realForms(diagonals, n, n, nil))
	}
	return forms
}

func product(factors ...mat.Matrix) *mat.Dense {
	var result mat.Dense
	result.Product(factors...)
	return &result
}

// tolerance is the relative error allowed in the Frobenius norm.
func (p problem) tolerance() float64 {
	return 30 * sample.Epsilon(p.d) * math.Sqrt(float64(max(p.m, p.n)))
}

func (p problem) near(want, got mat.Matrix, what string) {
	p.Helper()
	var difference mat.Dense
	difference.Sub(want, got)
	require.LessOrEqual(p, mat.Norm(&difference, 2), p.tolerance()*mat.Norm(want, 2), what)
}

func (p problem) nearValues(want, got []complex128, what string) {
	p.Helper()
	require.LessOrEqual(p, cmplxs.Distance(want, got, 2), p.tolerance()*cmplxs.Norm(want, 2), what)
}

func (p problem) orthonormal(columns mat.Matrix, what string) {
	p.Helper()
	_, n := columns.Dims()
	p.near(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), product(columns.T(), columns), what)
}

func (p problem) upperTriangular(form mat.Matrix, what string) {
	p.Helper()
	rows, columns := form.Dims()
	for i := range rows {
		for j := range min(i/2*2, columns) {
			require.Zero(p, form.At(i, j), what)
		}
	}
}
