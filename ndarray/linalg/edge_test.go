package linalg_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/internal/sample"
	"github.com/gonda/gonda/ndarray/linalg"
)

const f64 = ndarray.Float64

func array(t *testing.T, values []complex128, shape ...int) ndarray.Expr {
	return sample.Upload(t, f64, values, shape...).Expr
}

// functions has each function of one matrix.
var functions = map[string]func(a any) []ndarray.Expr{
	"inv": func(a any) []ndarray.Expr { return list(linalg.Inv(a)) },
	"solve": func(a any) []ndarray.Expr {
		return list(linalg.Solve(a, a), linalg.SolveTriangular(a, a, linalg.Upper))
	},
	"det":      func(a any) []ndarray.Expr { return append(list(linalg.SlogDet(a)), linalg.Det(a)) },
	"lu":       func(a any) []ndarray.Expr { return list(linalg.LU(a)) },
	"cholesky": func(a any) []ndarray.Expr { return list(linalg.Cholesky(a), linalg.CholeskyUpper(a)) },
	"qr":       func(a any) []ndarray.Expr { return append(list(linalg.QR(a)), list(linalg.QRComplete(a))...) },
	"svd":      func(a any) []ndarray.Expr { return append(list(linalg.SVD(a)), linalg.SVDVals(a), linalg.Pinv(a)) },
	"eigh":     func(a any) []ndarray.Expr { return append(list(linalg.Eigh(a)), linalg.Eigvalsh(a)) },
	"eig":      func(a any) []ndarray.Expr { return append(list(linalg.Eig(a)), linalg.Eigvals(a)) },
	"lstsq":    func(a any) []ndarray.Expr { return append(list(linalg.Lstsq(a, a)), linalg.MatrixRank(a)) },
	"norm": func(a any) []ndarray.Expr {
		return list(linalg.MatrixNorm(a, 1), linalg.MatrixNorm(a, 2), linalg.FrobeniusNorm(a), linalg.NuclearNorm(a))
	},
}

func list(results ...ndarray.Expr) []ndarray.Expr { return results }

func TestBadOperandsAreErrors(t *testing.T) {
	for name, f := range functions {
		for _, bad := range []struct {
			operand any
			class   error
		}{
			{nil, ndarray.ErrValue}, {(*ndarray.Array)(nil), ndarray.ErrValue}, {"text", ndarray.ErrValue}, {2.5, ndarray.ErrShape},
			{ndarray.Ones(ndarray.Float16, 2, 2), ndarray.ErrDType}, {ndarray.Ones(f64, 2).Sum(3), ndarray.ErrAxis},
		} {
			for _, result := range f(bad.operand) {
				assert.ErrorIs(t, result.Err(), bad.class, name)
			}
		}
	}
	a := ndarray.Ones(f64, 2, 3, 3)
	assert.EqualError(t, linalg.Inv(ndarray.Ones(f64, 2, 3)).Err(), "inv of shape (2, 3): the matrix is not square")
	assert.ErrorIs(t, linalg.Solve(a, ndarray.Ones(f64, 2, 3)).Err(), ndarray.ErrShape)
	assert.ErrorIs(t, linalg.Solve(a, ndarray.Ones(f64, 4, 3, 1)).Err(), ndarray.ErrShape)
	assert.ErrorIs(t, linalg.SolveTriangular(a, a, 4).Err(), ndarray.ErrValue)
	assert.ErrorIs(t, linalg.Pinv(a, linalg.RCond(math.NaN())).Err(), ndarray.ErrValue)
	assert.ErrorIs(t, linalg.MatrixNorm(a, 3).Err(), ndarray.ErrValue)
	u, _, _ := linalg.SVD(ndarray.Ones(f64, 1<<40, 1))
	assert.ErrorIs(t, u.Err(), ndarray.ErrShape)
}

func TestEmptyOperands(t *testing.T) {
	for name, f := range functions {
		for _, values := range sample.Download(t, f(array(t, nil, 0, 3, 3))...) {
			assert.Empty(t, values, name)
		}
	}
	wide := array(t, nil, 0, 2)
	_, _, vh := linalg.SVD(wide)
	q, _ := linalg.QRComplete(wide.T())
	p, _, _ := linalg.LU(wide.T())
	x, _, _, _ := linalg.Lstsq(wide, array(t, nil, 0))
	identity := []complex128{1, 0, 0, 1}
	for i, result := range list(vh, q, p, x, linalg.Det(array(t, nil, 0, 0)), linalg.MatrixNorm(wide, 2)) {
		assert.Equal(t, [][]complex128{identity, identity, identity, {0, 0}, {1}, {0}}[i], sample.Download(t, result)[0], i)
	}
}

func TestFailuresNameTheMatrix(t *testing.T) {
	stream, err := cuda.DefaultStream()
	require.NoError(t, err)
	// The sizes reach the batched routines and the loops.
	for _, n := range []int{2, 49} {
		values := make([]complex128, 3*n*n)
		for i := range 2*n - 1 {
			values[i*n+i%n] = 1
		}
		a, b := array(t, values, 3, n, n), array(t, values[:n], n)
		for _, c := range []struct {
			result       ndarray.Expr
			cause        error
			index, count int
		}{
			{linalg.Solve(a, b), linalg.ErrSingular, 1, 3},
			{linalg.Inv(a.Slice(1)), linalg.ErrSingular, 0, 1},
			{linalg.SolveTriangular(a, b, linalg.Lower), linalg.ErrSingular, 1, 3},
			{linalg.Cholesky(a), linalg.ErrNotPositiveDefinite, 1, 3},
			{linalg.Cholesky(a.Slice(1)), linalg.ErrNotPositiveDefinite, 0, 1},
		} {
			before := stream.Device().MemoryPool().Stats().InUse
			_, err := c.result.Eval()
			var failure *linalg.Error
			require.ErrorAs(t, err, &failure)
			assert.Equal(t, linalg.Error{Cause: c.cause, Index: c.index, Count: c.count}, *failure)
			assert.ErrorIs(t, err, linalg.ErrMatrix)
			assert.LessOrEqual(t, stream.Device().MemoryPool().Stats().InUse, before)
		}
		assert.Equal(t, []complex128{1, 0, 0}, sample.Download(t, linalg.Det(a))[0])
	}
}

func TestNaNIsNeverANumber(t *testing.T) {
	a := array(t, []complex128{1, 2, complex(math.NaN(), 0), 4}, 2, 2)
	for _, result := range list(linalg.SVDVals(a), linalg.Eigvalsh(a)) {
		_, err := ndarray.ToSlice[float64](result)
		assert.ErrorIs(t, err, linalg.ErrNotConverged)
	}
	for _, n := range []int{50, 130} {
		infinite := ndarray.Identity(f64, n).Add(math.Inf(1))
		for _, result := range append(list(linalg.Eigh(infinite)), list(linalg.SVD(infinite))...) {
			_, err := result.Eval()
			assert.ErrorIs(t, err, linalg.ErrNotConverged)
		}
	}
}

func TestABatchLongerThanOneCall(t *testing.T) {
	const count = driver.MaxBatch + 10
	values := slices.Repeat([]complex128{4, 0, 0, 16}, count)
	copy(values[4*count-4:], []complex128{1, 0, 0, 64})
	a := array(t, values, count, 2, 2)
	for i, result := range list(linalg.Inv(a), linalg.Cholesky(a), linalg.Eigvalsh(a)) {
		got := sample.Download(t, result)[0]
		want := [][]complex128{{0.25, 0, 0, 0.0625, 1, 0, 0, 0.015625}, {2, 0, 0, 4, 1, 0, 0, 8}, {4, 16, 1, 64}}[i]
		problem{T: t, d: f64, n: 2}.nearValues(want, got[len(got)-len(want):], "the last two")
	}
}

func TestStridedOperandsAndDestinations(t *testing.T) {
	p := problem{T: t, d: f64, n: 2}
	store := array(t, []complex128{9, 9, 9, 9, 3, 9, 1, 9, 4, 9, 2, 9}, 3, 4)
	a := store.Slice(ndarray.From(1), ndarray.From(2).Step(-2)).T() // [1 2; 3 4]
	x := store.Slice(0, ndarray.Range(1, 3))
	require.NoError(t, x.Assign(linalg.Solve(a, x)))
	p.nearValues([]complex128{9, -9, 9, 9, 3, 9, 1, 9, 4, 9, 2, 9}, sample.Download(t, store)[0], "in place")

	ones := array(t, []complex128{1}, 1).BroadcastTo(2, 2)
	got := sample.Download(t, linalg.Pinv(ones), linalg.MatrixRank(ones))
	p.nearValues([]complex128{0.25, 0.25, 0.25, 0.25}, got[0], "rank 1")
	assert.Equal(t, []complex128{1}, got[1])
}

func TestResultsShareAFactorisationAndAWait(t *testing.T) {
	u, s, vh := linalg.SVD(array(t, []complex128{1, 2, 3, 4}, 2, 2))
	scope, before := ndarray.NewScope(), cuda.Stats().Syncs
	defer scope.Free()
	var results [3]*ndarray.Array
	scope.Run(u.Into(&results[0]), s.Into(&results[1]), vh.Into(&results[2]))
	require.NoError(t, scope.Err())
	assert.EqualValues(t, 1, cuda.Stats().Syncs-before)
}

func TestABadIndexUpstreamIsReported(t *testing.T) {
	a := array(t, []complex128{1, 2, 3, 4}, 2, 2).Take(ndarray.Arange(ndarray.Int64, 1, 3), 0)
	for _, result := range list(linalg.Inv(a), linalg.SVDVals(a)) {
		_, err := ndarray.ToSlice[float64](result)
		assert.ErrorIs(t, err, ndarray.ErrIndex)
	}
}

func TestCaptureIsRefused(t *testing.T) {
	a := array(t, []complex128{1, 2, 3, 4}, 2, 2)
	for _, result := range list(linalg.Inv(a), linalg.Det(a)) {
		_, err := (*cuda.Stream)(nil).Capture(cuda.GraphOptions{}, func(s *cuda.Stream) error {
			_, err := result.On(s).Eval()
			return err
		})
		assert.ErrorIs(t, err, cuda.ErrCapture)
	}
}

func TestManyStreams(t *testing.T) {
	const n = 40
	b := array(t, slices.Repeat([]complex128{1}, n), n)
	var group errgroup.Group
	for k := range 8 {
		group.Go(func() error {
			s, err := (*cuda.Device)(nil).NewStream(cuda.StreamOptions{})
			if err != nil {
				return err
			}
			defer s.Close()
			for range 5 {
				x, err := ndarray.ToSlice[float64](linalg.Solve(ndarray.Identity(f64, n).Div(1<<k).On(s), b))
				if err != nil {
					return err
				}
				assert.Equal(t, slices.Repeat([]float64{float64(int(1) << k)}, n), x)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}
