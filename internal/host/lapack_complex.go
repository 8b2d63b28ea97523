package host

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/cmplxs"
)

// A complexFactoriser does what gonum's LAPACK cannot. Reflections turn a Hermitian matrix into a real
// tridiagonal one and any other into a real bidiagonal one, so the iterations are still gonum's.
type complexFactoriser struct{}

type complexDense = dense[complex128]

func (complexFactoriser) Trsm(t, b complexDense, upper, transposed, unit bool) {
	trsmFunc[complex128](gonum.Implementation{}.Ztrsm).call(t, b, upper, transposed, unit)
}

// tail returns a row from a column on, and below returns a copy of a column from a row down.
func (m dense[T]) tail(row, column int) []T { return m.data[row*m.columns:][column:m.columns] }

func (m dense[T]) below(row, column int) (part []T) {
	for ; row < m.rows; row++ {
		part = append(part, *m.at(row, column))
	}
	return part
}

// eliminate subtracts multiples of row k from those below it, and leaves the multipliers in column k.
func eliminate(a complexDense, k int) {
	for i := k + 1; i < a.rows; i++ {
		*a.at(i, k) /= *a.at(k, k)
		cmplxs.AddScaled(a.tail(i, k+1), -*a.at(i, k), a.tail(k, k+1))
	}
}

func (complexFactoriser) Getrf(a complexDense, pivots []int) bool {
	ok := true
	for k := range pivots {
		pivots[k] = k + gonum.Implementation{}.Izamax(a.rows-k, a.data[k*a.columns+k:], a.columns)
		if a.swapRows(k, pivots[k]); *a.at(k, k) == 0 {
			ok = false
			continue
		}
		eliminate(a, k)
	}
	return ok
}

// Potrf scales the columns of L by the roots of the pivots.
func (complexFactoriser) Potrf(a complexDense) bool {
	for k := range a.rows {
		pivot := real(*a.at(k, k))
		if !(pivot > 0) {
			return false
		}
		eliminate(a, k)
		*a.at(k, k) = 1
		for i := k; i < a.rows; i++ {
			*a.at(i, k) *= complex(math.Sqrt(pivot), 0)
		}
	}
	return true
}

// A reflector is the unitary matrix I - scale·v·vᴴ, where v[0] is 1. It acts on the last len(v) rows or columns.
type reflector struct {
	scale complex128
	v     []complex128
}

// newReflector takes x over. The adjoint of the result turns x into the real number head, and zeros.
func newReflector(x []complex128) (h reflector, head float64) {
	first := x[0]
	head = -math.Copysign(cmplxs.Norm(x, 2), real(first))
	if head != 0 {
		h.scale = (complex(head, 0) - first) / complex(head, 0)
		for i := range x {
			x[i] /= first - complex(head, 0)
		}
	}
	x[0], h.v = 1, x
	return h, head
}

func (h reflector) adjoint() reflector { return reflector{cmplx.Conj(h.scale), h.v} }

// left multiplies a's columns, from first on, by h.
func (h reflector) left(a complexDense, first int) {
	top, sums := a.rows-len(h.v), make([]complex128, a.columns-first)
	for i, v := range h.v {
		cmplxs.AddScaled(sums, cmplx.Conj(v), a.tail(top+i, first))
	}
	for i, v := range h.v {
		cmplxs.AddScaled(a.tail(top+i, first), -h.scale*v, sums)
	}
}

// right makes a the product a·h.
func (h reflector) right(a complexDense) {
	conjugate := conjugated(h.v)
	for i := range a.rows {
		row := a.tail(i, a.columns-len(h.v))
		cmplxs.AddScaled(row, -h.scale*gonum.Implementation{}.Zdotu(len(row), row, 1, h.v, 1), conjugate)
	}
}

func conjugated(x []complex128) []complex128 {
	x = slices.Clone(x)
	for i := range x {
		x[i] = cmplx.Conj(x[i])
	}
	return x
}

// expand makes a the product of some reflectors and a real matrix, which is extended by the identity.
func expand(a complexDense, reflectors []reflector, core dense[float64]) {
	clear(a.data)
	for i := range a.columns {
		*a.at(i, i) = 1
	}
	for i, x := range core.data {
		*a.at(i/core.columns, i%core.columns) = complex(x, 0)
	}
	for _, h := range slices.Backward(reflectors) {
		h.left(a, 0)
	}
}

func (complexFactoriser) Geqrf(a complexDense, scales []complex128) {
	for k := range scales {
		h, head := newReflector(a.below(k, k))
		h.adjoint().left(a, k+1)
		for i, v := range h.v {
			*a.at(k+i, k) = v
		}
		*a.at(k, k), scales[k] = complex(head, 0), h.scale
	}
}

func (complexFactoriser) Orgqr(a complexDense, scales []complex128) {
	var reflectors []reflector
	for k, scale := range scales {
		*a.at(k, k) = 1
		reflectors = append(reflectors, reflector{scale, a.below(k, k)})
	}
	expand(a, reflectors, dense[float64]{})
}

func (complexFactoriser) Syev(a complexDense, values []float64, vectors bool) bool {
	var reflectors []reflector
	core := newDense[float64](a.rows, a.rows)
	for k := range a.rows {
		if *core.at(k, k) = real(*a.at(k, k)); k+1 < a.rows {
			h, head := newReflector(a.below(k+1, k))
			h.adjoint().left(a, k+1)
			h.right(a)
			*core.at(k+1, k), reflectors = head, append(reflectors, h)
		}
	}
	ok := realFactoriser{}.Syev(core, values, vectors)
	if vectors {
		expand(a, reflectors, core)
	}
	return ok
}

func (complexFactoriser) Gesvd(a complexDense, values []float64, u, adjoint complexDense) bool {
	var lefts, rights []reflector
	n := a.columns
	core := newDense[float64](n, n)
	for k := range n {
		h, head := newReflector(a.below(k, k))
		h.adjoint().left(a, k+1)
		if *core.at(k, k), lefts = head, append(lefts, h); k+1 < n {
			h, head = newReflector(conjugated(a.tail(k, k+1)))
			h.right(a)
			*core.at(k, k+1), rights = head, append(rights, h)
		}
	}
	if u.data == nil {
		return realFactoriser{}.Gesvd(core, values, dense[float64]{}, dense[float64]{})
	}
	coreU, coreAdjoint := newDense[float64](n, n), newDense[float64](n, n)
	ok := realFactoriser{}.Gesvd(core, values, coreU, coreAdjoint)
	expand(u, lefts, coreU)
	expand(adjoint, rights, coreAdjoint.adjoint())
	copy(adjoint.data, adjoint.adjoint().data)
	return ok
}
