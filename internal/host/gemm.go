package host

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

// A storedMatrix is an operand with the extents that it has in memory.
type storedMatrix struct {
	driver.Matrix
	name          string
	rows, columns int
}

func stored(name string, m driver.Matrix, rows, columns int) storedMatrix {
	if m.Transposed {
		rows, columns = columns, rows
	}
	return storedMatrix{m, name, rows, columns}
}

// elements returns the batch's matrix at index, from its first element to its last.
func elements[T any](m storedMatrix, index int) []T {
	var element T
	first := unsafe.Add(pointer(m.Ptr), index*m.BatchStride*int(unsafe.Sizeof(element)))
	return unsafe.Slice((*T)(first), (m.columns-1)*m.Leading+m.rows)
}

// position locates an element of the matrix as it is multiplied.
func (m storedMatrix) position(row, column int) int {
	if m.Transposed {
		row, column = column, row
	}
	return column*m.Leading + row
}

func (m storedMatrix) transpose() blas.Transpose {
	if m.Transposed {
		return blas.Trans
	}
	return blas.NoTrans
}

func (s *stream) checkMatrix(m storedMatrix, batch, size int) error {
	if m.Leading < m.rows {
		return errs.New(errs.Value, "gemm: the leading dimension %d of %s is below its %d rows", m.Leading, m.name, m.rows)
	}
	if m.Ptr%driver.Ptr(size) != 0 {
		return errs.New(errs.Value, "gemm: %s is not aligned to its elements", m.name)
	}
	if bits.Len(uint(m.columns))+bits.Len(uint(m.Leading)) > 56 || batch > 1 && bits.Len(uint(batch))+bits.Len(uint(m.BatchStride)) > 56 {
		return errs.New(errs.Value, "gemm: %s is larger than any memory", m.name)
	}
	_, err := s.span(m.Ptr, ((batch-1)*m.BatchStride+(m.columns-1)*m.Leading+m.rows)*size)
	return err
}

// A product is a Gemm that has been checked.
type product struct {
	driver.Gemm
	a, b, c storedMatrix
}

func (s *stream) Gemm(g *driver.Gemm) error {
	switch {
	case !g.DType.IsInexact():
		return errs.New(errs.DType, "gemm: cannot multiply matrices of %v", g.DType)
	case min(g.M, g.N, g.K, g.Batch) < 1 || g.Batch > math.MaxInt32:
		return errs.New(errs.Value, "gemm: bad sizes m=%d, n=%d, k=%d, batch=%d", g.M, g.N, g.K, g.Batch)
	case g.C.Transposed:
		return errs.New(errs.Value, "gemm: C cannot be transposed")
	case g.Batch > 1 && !g.Batches():
		return errs.New(errs.Value, "gemm: the batch strides %d, %d and %d are negative, or make matrices overlap or results interleave",
			g.A.BatchStride, g.B.BatchStride, g.C.BatchStride)
	}
	p := &product{*g, stored("A", g.A, g.M, g.K), stored("B", g.B, g.K, g.N), stored("C", g.C, g.M, g.N)}
	for _, m := range []storedMatrix{p.a, p.b, p.c} {
		if err := s.checkMatrix(m, g.Batch, g.DType.Size()); err != nil {
			return err
		}
	}
	return s.submit(operation{kind: "kernel", name: "gemm", run: p.run})
}

func (p *product) run() {
	var native gonum.Implementation
	for i := range p.Batch {
		switch p.DType {
		case dtype.Float16:
			p.multiplyHalves(i)
		case dtype.Float32:
			multiplyAt(p, i, native.Sgemm, float32(real(p.Alpha)), float32(real(p.Beta)))
		case dtype.Float64:
			multiplyAt(p, i, native.Dgemm, real(p.Alpha), real(p.Beta))
		case dtype.Complex64:
			multiplyAt(p, i, native.Cgemm, complex64(p.Alpha), complex64(p.Beta))
		default:
			multiplyAt(p, i, native.Zgemm, p.Alpha, p.Beta)
		}
	}
}

type number interface {
	float32 | float64 | complex64 | complex128
}

type gemmFunc[T number] func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func multiplyAt[T number](p *product, index int, gemm gemmFunc[T], alpha, beta T) {
	multiply(p, gemm, alpha, elements[T](p.a, index), elements[T](p.b, index), beta, elements[T](p.c, index))
}

// multiply swaps the operands, since a column-major matrix is its own transpose to row-major gonum.
func multiply[T number](p *product, gemm gemmFunc[T], alpha T, a, b []T, beta T, c []T) {
	gemm(p.b.transpose(), p.a.transpose(), p.N, p.M, p.K, alpha, b, p.b.Leading, a, p.a.Leading, beta, c, p.c.Leading)
	// gonum skips the zeros of its first factor, but 0 times NaN or Inf is NaN.
	for l := range p.K {
		for i := range p.M {
			x := a[p.a.position(i, l)]
			if x*0 == 0 {
				continue
			}
			for j := range p.N {
				if b[p.b.position(l, j)] == 0 {
					c[p.c.position(i, j)] += x * 0
				}
			}
		}
	}
}

// eachColumn pairs the columns of a float16 matrix with those of a densely packed float32 one.
func eachColumn(m storedMatrix, index int, wide []float32, visit func([]float16.Float16, []float32)) []float32 {
	halves := elements[float16.Float16](m, index)
	for column := range m.columns {
		visit(halves[column*m.Leading:][:m.rows], wide[column*m.rows:][:m.rows])
	}
	return wide
}

func widen(m storedMatrix, index int) []float32 {
	return eachColumn(m, index, make([]float32, m.rows*m.columns), func(halves []float16.Float16, wide []float32) {
		for i, h := range halves {
			wide[i] = h.Float32()
		}
	})
}

func (p *product) multiplyHalves(index int) {
	c := widen(p.c, index)
	packed := *p
	packed.a.Leading, packed.b.Leading, packed.c.Leading = p.a.rows, p.b.rows, p.c.rows
	multiply(&packed, gonum.Implementation{}.Sgemm, float32(real(p.Alpha)), widen(p.a, index), widen(p.b, index), float32(real(p.Beta)), c)
	eachColumn(p.c, index, c, func(halves []float16.Float16, wide []float32) {
		for i, x := range wide {
			halves[i] = float16.Fromfloat32(x)
		}
	})
}
