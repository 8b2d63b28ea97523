package host

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

// A factoriser has LAPACK's routines for one kind of number. Those that can fail return whether they succeeded.
type factoriser[T wide] interface {
	Getrf(a dense[T], pivots []int) bool
	Trsm(t, b dense[T], upper, transposed, unit bool)
	Potrf(a dense[T]) bool
	Geqrf(a dense[T], scales []T)
	Orgqr(a dense[T], scales []T)
	// Syev reads all of a, and leaves the vectors there if they are wanted.
	Syev(a dense[T], values []float64, vectors bool) bool
	// Gesvd gives no vectors where u and adjoint are empty.
	Gesvd(a dense[T], values []float64, u, adjoint dense[T]) bool
}

// checkLAPACK refuses what cuSOLVER and cuBLAS would.
func checkLAPACK(c *driver.LAPACKCall) error {
	batched := c.Batch > 0
	fits := c.N >= 1 && max(c.M, c.N, c.K) <= math.MaxInt32 && c.Batch >= 0 && c.Batch <= driver.MaxBatch
	switch c.Routine {
	case driver.Getrf:
		fits = fits && c.M >= 1 && (!batched || c.M == c.N)
	case driver.Getrs, driver.Trsm:
		fits = fits && c.K >= 1
	case driver.Geqrf:
		fits = fits && c.M >= 1 && !batched
	case driver.Orgqr:
		fits = fits && c.M >= c.N && c.N >= c.K && c.K >= 1 && !batched
	case driver.Gesvd:
		fits = fits && c.M >= c.N && (c.K == c.M || c.K == c.N && !batched) && (!batched || (c.M <= driver.MaxJacobi || c.Batch == 1) && c.U != 0 && c.V != 0)
	case driver.Geev:
		fits = fits && !batched
	case driver.Potrf, driver.Syev:
	default:
		fits = false
	}
	switch {
	case !c.DType.IsInexact() || c.DType == dtype.Float16:
		return errs.New(errs.DType, "%s: cannot take matrices of %v", c.Routine, c.DType)
	case !fits:
		return errs.New(errs.Value, "%s: bad sizes m=%d, n=%d, k=%d, batch=%d", c.Routine, c.M, c.N, c.K, c.Batch)
	case c.Routine == driver.Geev && c.DType.Kind() == dtype.Complex:
		return unsupported("the eigenvalues of a general complex matrix")
	}
	return nil
}

// LAPACK works in double precision, which is all that gonum has, on copies of the operands.
func (s *stream) LAPACK(call *driver.LAPACKCall, _ driver.Workspace) (int, error) {
	if err := checkLAPACK(call); err != nil {
		return 0, err
	}
	if s.isCapturing() {
		return 0, unsupported("a factorisation in a graph")
	}
	c := *call
	return 0, s.submit(operation{kind: "kernel", name: string(c.Routine), run: func() {
		for i := range max(c.Batch, 1) {
			if c.DType.Kind() == dtype.Complex {
				problem[complex128]{&c, &s.device.driver.memory, i, complexFactoriser{}}.run()
			} else {
				problem[float64]{&c, &s.device.driver.memory, i, realFactoriser{}}.run()
			}
		}
	}})
}

// A problem is one matrix of a call.
type problem[T wide] struct {
	*driver.LAPACKCall
	memory *addressSpace
	index  int
	factoriser[T]
}

// operand returns the problem's part of operands that lie end to end.
func (p problem[T]) operand(first driver.Ptr, d dtype.DType, count int) deviceArray {
	return p.memory.array(first+driver.Ptr(p.index*count*d.Size()), d, count)
}

func (p problem[T]) matrix(first driver.Ptr, rows, columns int) deviceArray {
	if p.TakesTables() {
		return p.memory.array(typed[driver.Ptr](p.operand(first, dtype.Uint64, 1))[0], p.DType, rows*columns)
	}
	return p.operand(first, p.DType, rows*columns)
}

func (p problem[T]) run() {
	var ok bool
	switch p.Routine {
	case driver.Getrs, driver.Trsm:
		p.substitute()
		return
	case driver.Getrf, driver.Geqrf, driver.Orgqr, driver.Gesvd:
		ok = p.inPlace(p.M)
	default:
		ok = p.inPlace(p.N)
	}
	info := typed[int32](p.operand(p.Info, dtype.Int32, 1))
	if info[0] = 0; !ok {
		info[0] = 1
	}
}

func (p problem[T]) pivots() deviceArray {
	d, count := dtype.Int64, p.N
	if p.Batch > 0 {
		d = dtype.Int32
	}
	if p.Routine == driver.Getrf {
		count = min(p.M, p.N)
	}
	return p.operand(p.Pivots, d, count)
}

func (p problem[T]) substitute() {
	stored := p.matrix(p.B, p.N, p.K)
	a, b := loadDense[T](p.matrix(p.A, p.N, p.N), p.N), loadDense[T](stored, p.N)
	defer b.store(stored)
	if p.Routine == driver.Trsm {
		p.Trsm(a, b, p.Upper, false, p.UnitDiagonal)
		return
	}
	pivots := load[float64](p.pivots())
	if p.Transposed {
		p.Trsm(a, b, true, true, false)
		p.Trsm(a, b, false, true, true)
		for row, pivot := range slices.Backward(pivots) {
			b.swapRows(row, int(pivot)-1)
		}
		return
	}
	for row, pivot := range pivots {
		b.swapRows(row, int(pivot)-1)
	}
	p.Trsm(a, b, false, false, true)
	p.Trsm(a, b, true, false, false)
}

// inPlace runs the routines that overwrite A. Where cuSOLVER leaves A undefined, they leave rubbish too.
func (p problem[T]) inPlace(rows int) bool {
	stored := p.matrix(p.A, rows, p.N)
	a := loadDense[T](stored, rows)
	defer a.store(stored)
	switch p.Routine {
	case driver.Getrf:
		pivots := make([]int, min(rows, p.N))
		ok := p.Getrf(a, pivots)
		for i, pivot := range pivots {
			p.pivots().set(i, complex(float64(pivot+1), 0))
		}
		return ok
	case driver.Potrf:
		a.mirrorLower()
		return p.Potrf(a)
	case driver.Geqrf:
		scales := make([]T, min(rows, p.N))
		p.Geqrf(a, scales)
		store(p.operand(p.Values, p.DType, len(scales)), scales)
	case driver.Orgqr:
		p.Orgqr(a, load[T](p.operand(p.Values, p.DType, p.K)))
	default:
		if p.Routine == driver.Syev {
			a.mirrorLower()
		}
		// gonum's iterations panic on what is not finite.
		return !slices.ContainsFunc(a.data, func(x T) bool { return cmplx.IsNaN(widened(x - x)) }) && p.iterate(a)
	}
	return true
}

func (p problem[T]) iterate(a dense[T]) bool {
	if p.Routine == driver.Geev {
		values, vectors, ok := geev(any(a).(dense[float64]), p.Vectors)
		store(p.operand(p.Values, dtype.Promote(p.DType, dtype.Complex64), p.N), values)
		vectors.store(p.operand(p.V, p.DType, len(vectors.data)))
		return ok
	}
	values := make([]float64, p.N)
	defer store(p.operand(p.Values, p.DType.Real(), p.N), values)
	if p.Routine == driver.Syev {
		return p.Syev(a, values, p.Vectors)
	}
	if !p.Vectors {
		return p.Gesvd(a, values, dense[T]{}, dense[T]{})
	}
	u, v := newDense[T](p.M, p.K), newDense[T](p.N, p.N)
	ok := p.Gesvd(a, values, u, v)
	if p.Batch > 0 {
		v = v.adjoint()
	}
	u.store(p.matrix(p.U, p.M, p.K))
	v.store(p.matrix(p.V, p.N, p.N))
	return ok
}
