package host

import (
	"gonum.org/v1/gonum/blas"
	blasgonum "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// A realFactoriser passes its work to gonum.
type realFactoriser struct{ native gonum.Implementation }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// withWork calls a routine twice, first to ask for the size of its workspace.
func withWork(routine func(work []float64, size int)) {
	size := []float64{0}
	routine(size, -1)
	routine(make([]float64, int(size[0])), int(size[0]))
}

type trsmFunc[T wide] func(blas.Side, blas.Uplo, blas.Transpose, blas.Diag, int, int, T, []T, int, []T, int)

func (f trsmFunc[T]) call(t, b dense[T], upper, transposed, unit bool) {
	f(blas.Left, either(upper, blas.Upper, blas.Lower), either(transposed, blas.Trans, blas.NoTrans), either(unit, blas.Unit, blas.NonUnit),
		b.rows, b.columns, 1, t.data, t.columns, b.data, b.columns)
}

func (realFactoriser) Trsm(t, b dense[float64], upper, transposed, unit bool) {
	trsmFunc[float64](blasgonum.Implementation{}.Dtrsm).call(t, b, upper, transposed, unit)
}

func (f realFactoriser) Getrf(a dense[float64], pivots []int) bool {
	return f.native.Dgetrf(a.rows, a.columns, a.data, a.columns, pivots)
}

func (f realFactoriser) Potrf(a dense[float64]) bool {
	return f.native.Dpotrf(blas.Lower, a.rows, a.data, a.columns)
}

func (f realFactoriser) Geqrf(a dense[float64], scales []float64) {
	withWork(func(work []float64, size int) {
		f.native.Dgeqrf(a.rows, a.columns, a.data, a.columns, scales, work, size)
	})
}

func (f realFactoriser) Orgqr(a dense[float64], scales []float64) {
	withWork(func(work []float64, size int) {
		f.native.Dorgqr(a.rows, a.columns, len(scales), a.data, a.columns, scales, work, size)
	})
}

// Syev takes Dsyev's steps itself, since the Dsterf in that panics on very small or very large elements.
func (f realFactoriser) Syev(a dense[float64], values []float64, vectors bool) bool {
	n := a.rows
	offDiagonal, scales := make([]float64, n), make([]float64, n)
	withWork(func(work []float64, size int) {
		f.native.Dsytrd(blas.Lower, n, a.data, n, values, offDiagonal, scales, work, size)
	})
	if vectors {
		withWork(func(work []float64, size int) { f.native.Dorgtr(blas.Lower, n, a.data, n, scales, work, size) })
	}
	return f.native.Dsteqr(either(vectors, lapack.EVOrig, lapack.EVCompNone), n, values, offDiagonal, a.data, n, make([]float64, 2*n))
}

func (f realFactoriser) Gesvd(a dense[float64], values []float64, u, adjoint dense[float64]) (ok bool) {
	job := either(u.data == nil, lapack.SVDNone, either(u.columns == a.rows, lapack.SVDAll, lapack.SVDStore))
	withWork(func(work []float64, size int) {
		ok = f.native.Dgesvd(job, job, a.rows, a.columns, a.data, a.columns, values,
			u.data, max(u.columns, 1), adjoint.data, a.columns, work, size)
	})
	return ok
}

func geev(a dense[float64], wantVectors bool) (values []complex128, vectors dense[float64], ok bool) {
	n := a.rows
	re, im := make([]float64, n), make([]float64, n)
	if wantVectors {
		vectors = newDense[float64](n, n)
	}
	withWork(func(work []float64, size int) {
		ok = gonum.Implementation{}.Dgeev(lapack.LeftEVNone, either(wantVectors, lapack.RightEVCompute, lapack.RightEVNone),
			n, a.data, n, re, im, nil, 1, vectors.data, n, work, size) == 0
	})
	for i := range n {
		values = append(values, complex(re[i], im[i]))
	}
	return values, vectors, ok
}
