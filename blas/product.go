package blas

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// matrix is the layout of an operand's last two axes.
type matrix struct{ rows, columns, rowStride, columnStride int }

func (m matrix) transposed() matrix { return matrix{m.columns, m.rows, m.columnStride, m.rowStride} }

// leading returns the distance between columns, if the matrix is column-major.
func (m matrix) leading() (distance int, ok bool) {
	distance = m.rows
	if m.columns > 1 {
		distance = m.columnStride
	}
	return distance, distance >= m.rows && (m.rows == 1 || m.rowStride == 1)
}

// storage describes the matrix to cuBLAS, to which a row-major one is a transpose.
func (m matrix) storage() (driver.Matrix, bool) {
	if distance, ok := m.leading(); ok {
		return driver.Matrix{Leading: distance}, true
	}
	distance, ok := m.transposed().leading()
	return driver.Matrix{Leading: distance, Transposed: true}, ok
}

// steps holds a distance, in elements, within each operand.
type steps struct{ a, b, c int }

func (s steps) plus(t steps) steps { return steps{s.a + t.a, s.b + t.b, s.c + t.c} }
func (s steps) times(n int) steps  { return steps{s.a * n, s.b * n, s.c * n} }

// An axis is a loop of the product. Its stride is 0 in an operand that does not vary along it.
type axis struct {
	extent int
	stride steps
}

// merge returns the one axis that does the work of x nested in outer, if there is one.
func (x axis) merge(outer axis) (axis, bool) {
	if x.extent == 1 {
		return outer, true
	}
	return axis{x.extent * outer.extent, x.stride}, outer.stride == x.stride.times(x.extent)
}

// product is c[m, n] = the sum over k of a[m, k] * b[k, n].
type product struct{ m, n, k axis }

// describe fills in the sizes and storage of g, or reports that cuBLAS cannot take the product.
func (p product) describe(g *driver.Gemm) bool {
	var okA, okB, okC bool
	g.M, g.N, g.K = p.m.extent, p.n.extent, p.k.extent
	g.A, okA = matrix{g.M, g.K, p.m.stride.a, p.k.stride.a}.storage()
	g.B, okB = matrix{g.K, g.N, p.k.stride.b, p.n.stride.b}.storage()
	g.C, okC = matrix{g.M, g.N, p.m.stride.c, p.n.stride.c}.storage()
	return okA && okB && okC
}

// fold takes a batch axis into m where b is shared, or into n where a is: one large product runs
// faster than many small ones.
func (p *product) fold(batch axis) bool {
	folded, ok := *p, false
	switch {
	case batch.stride.b == 0:
		folded.m, ok = p.m.merge(batch)
	case batch.stride.a == 0:
		folded.n, ok = p.n.merge(batch)
	}
	if ok = ok && folded.describe(new(driver.Gemm)); ok {
		*p = folded
	}
	return ok
}

// multiply queues Gemm's work for checked operands, none of them empty. Of a's and b's shapes it reads only k.
func multiply(queue driver.Stream, c, a, b *cuda.View, o Options) error {
	rows, columns := len(c.Shape)-2, len(c.Shape)-1
	p := product{
		m: axis{c.Shape[rows], steps{a: a.Strides[rows], c: c.Strides[rows]}},
		n: axis{c.Shape[columns], steps{b: b.Strides[columns], c: c.Strides[columns]}},
		k: axis{a.Shape[columns], steps{a: a.Strides[columns], b: b.Strides[rows]}},
	}
	start := steps{a.Offset, b.Offset, c.Offset}
	loops := make([]axis, 0, 4)
	for i, extent := range c.Shape[:rows] {
		stride := steps{a.Strides[i], b.Strides[i], c.Strides[i]}
		if extent == 1 {
			continue
		}
		if stride.c < 0 {
			start, stride = start.plus(stride.times(extent-1)), stride.times(-1)
		}
		loops = append(loops, axis{extent, stride})
	}
	loops = p.simplify(loops)

	g := driver.Gemm{DType: c.DType, Batch: 1, Alpha: o.Alpha, Beta: o.Beta, TF32: o.TF32}
	p.describe(&g)
	g.A.Ptr, g.B.Ptr, g.C.Ptr = memory(a).Ptr(), memory(b).Ptr(), memory(c).Ptr()
	return run(queue, &g, start, takeBatch(&g, loops))
}

// run queues g at an offset, once for each index of the loops.
func run(queue driver.Stream, g *driver.Gemm, at steps, loops []axis) error {
	if len(loops) > 0 {
		for i := range loops[0].extent {
			err := run(queue, g, at.plus(loops[0].stride.times(i)), loops[1:])
			if errors.Is(err, errs.OutOfMemory) && i > 0 && g.Beta != 0 {
				// Under its own class, the product would be tried again and added twice.
				return errors.New("after part of c was updated: " + err.Error())
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	call, bytes := *g, at.times(g.DType.Size())
	call.A.Ptr += driver.Ptr(bytes.a)
	call.B.Ptr += driver.Ptr(bytes.b)
	call.C.Ptr += driver.Ptr(bytes.c)
	// cuBLAS writes only column-major results. A row-major c is cᵀ = bᵀ @ aᵀ.
	if call.C.Transposed {
		call.M, call.N, call.A, call.B = call.N, call.M, call.B, call.A
		call.A.Transposed, call.B.Transposed, call.C.Transposed = !call.A.Transposed, !call.B.Transposed, false
	}
	return queue.Gemm(&call)
}

// simplify folds and merges batch axes, from the innermost in c outwards, and returns those that remain.
func (p *product) simplify(batch []axis) []axis {
	slices.SortFunc(batch, func(x, y axis) int { return cmp.Compare(x.stride.c, y.stride.c) })
	kept := batch[:0]
	for _, x := range batch {
		if last := len(kept) - 1; last >= 0 {
			if merged, ok := kept[last].merge(x); ok {
				kept[last] = merged
				continue
			}
		}
		if !p.fold(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// takeBatch gives g the longest axis that cuBLAS can run as one batch, and returns the others.
func takeBatch(g *driver.Gemm, axes []axis) []axis {
	var batch axis
	for _, x := range axes {
		batched := *g
		batched.Batch, batched.A.BatchStride, batched.B.BatchStride, batched.C.BatchStride = x.extent, x.stride.a, x.stride.b, x.stride.c
		if x.extent > g.Batch && batched.Batches() {
			*g, batch = batched, x
		}
	}
	return slices.DeleteFunc(axes, func(x axis) bool { return x == batch })
}
