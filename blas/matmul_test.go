package blas

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/cblas128"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/host"
	"github.com/gonda/gonda/internal/layout"
)

func TestAccepts(t *testing.T) {
	for name, c := range map[string]struct {
		shape, strides []int
		want           bool
	}{
		"rows":               {[]int{2, 3}, []int{3, 1}, true},
		"sliced columns":     {[]int{2, 3}, []int{1, 7}, true},
		"a strided vector":   {[]int{1, 3}, []int{0, 5}, true},
		"one element":        {[]int{1, 1}, []int{-4, 0}, true},
		"any batch":          {[]int{4, 4, 2, 3}, []int{0, -6, 3, 1}, true},
		"empty":              {[]int{0, 2, 3}, []int{0, 0, 0}, true},
		"a broadcast row":    {[]int{2, 3}, []int{0, 1}, false},
		"a broadcast vector": {[]int{3, 1}, []int{0, 1}, false},
		"windows":            {[]int{2, 3}, []int{1, 1}, false},
		"reversed rows":      {[]int{2, 3}, []int{-3, 1}, false},
		"a reversed vector":  {[]int{1, 3}, []int{3, -1}, false},
		"every other":        {[]int{2, 3}, []int{6, 2}, false},
		"one axis":           {[]int{3}, []int{1}, false},
		"missing strides":    {[]int{2, 3}, []int{1}, false},
		"C order":            {[]int{2, 3}, nil, true},
	} {
		assert.Equal(t, c.want, Accepts(c.shape, c.strides), name)
	}
}

func TestMatmulAgreesWithGonumInEveryLayout(t *testing.T) {
	s, rng := defaultStream(t), rand.New(rand.NewPCG(1, 2))
	dtypes := []dtype.DType{dtype.Float16, dtype.Float32, dtype.Float64, dtype.Complex64, dtype.Complex128}
	pick := func(extents ...int) int { return extents[rng.IntN(len(extents))] }
	for trial := range 1000 {
		d := dtypes[trial%len(dtypes)]
		batch := make([]int, rng.IntN(4))
		for i := range batch {
			batch[i] = pick(1, 2, 2, 3)
		}
		m, n, k := pick(1, 1, 2, 3, 8), pick(1, 1, 2, 5), pick(0, 1, 1, 2, 3, 4, 8, 17)
		a, aValues := randomOperand(t, rng, d, slices.Concat(batch, []int{m, k}), true)
		b, bValues := randomOperand(t, rng, d, slices.Concat(batch, []int{k, n}), true)
		c, want := randomOperand(t, rng, d, slices.Concat(batch, []int{m, n}), false)
		o := []Options{{Alpha: 1}, {Alpha: -2}, {Alpha: 1, Beta: 1, TF32: true}, {Alpha: 2, Beta: -1}}[trial%4]

		dense := func(values []complex128, at []int, i, rows, columns int) cblas128.General {
			g := cblas128.General{Rows: rows, Cols: columns, Stride: max(columns, 1)}
			for _, p := range at[i*rows*columns:][:rows*columns] {
				g.Data = append(g.Data, values[p])
			}
			return g
		}
		inA, inB, inC := positions(a), positions(b), positions(c)
		for i := range layout.Size(batch) {
			result := cblas128.General{Rows: m, Cols: n, Stride: n, Data: make([]complex128, m*n)}
			if k > 0 {
				cblas128.Gemm(gonum.NoTrans, gonum.NoTrans, 1, dense(aValues, inA, i, m, k), dense(bValues, inB, i, k, n), 0, result)
			}
			for j, value := range result.Data {
				at := inC[i*m*n+j]
				want[at] = o.Alpha*value + o.Beta*want[at]
			}
		}
		// The gaps in c are compared too.
		if assert.NoError(t, Gemm(s, c, a, b, o), "%+v = %+v @ %+v, %+v", c, a, b, o) {
			assert.Equal(t, want, download(t, s, c), "%+v = %+v @ %+v, %+v", c, a, b, o)
		}
	}
}

// recorder notes the M, N and Batch of each call.
type recorder struct {
	driver.Stream
	calls [][3]int
}

func (r *recorder) Gemm(g *driver.Gemm) error {
	r.calls = append(r.calls, [3]int{g.M, g.N, g.Batch})
	return nil
}

func TestBatchesTakeFewCalls(t *testing.T) {
	anywhere := upload(t, defaultStream(t), dtype.Float32, filled(1, 0))
	for name, c := range map[string]struct {
		n       int
		a, b, c []int
		want    [][3]int
	}{
		"merged":              {5, []int{36, 12, 3, 1}, []int{45, 15, 5, 1}, []int{60, 20, 5, 1}, [][3]int{{5, 4, 6}}},
		"all reversed":        {5, []int{-36, 12, 3, 1}, []int{-45, 15, 5, 1}, []int{-60, 20, 5, 1}, [][3]int{{5, 4, 6}}},
		"b shared":            {5, []int{36, 12, 3, 1}, []int{0, 0, 5, 1}, []int{60, 20, 5, 1}, [][3]int{{5, 24, 1}}},
		"b shared in part":    {5, []int{36, 12, 3, 1}, []int{15, 0, 5, 1}, []int{60, 20, 5, 1}, [][3]int{{5, 12, 2}}},
		"a shared by vectors": {1, []int{0, 0, 3, 1}, []int{9, 3, 1, 1}, []int{12, 4, 1, 1}, [][3]int{{4, 6, 1}}},
		"interleaved results": {5, []int{36, 12, 3, 1}, []int{45, 15, 5, 1}, []int{15, 5, 30, 1}, slices.Repeat([][3]int{{5, 4, 1}}, 6)},
		"interleaved inputs":  {5, []int{9, 3, 18, 1}, []int{45, 15, 5, 1}, []int{60, 20, 5, 1}, [][3]int{{5, 4, 6}}},
		"sliding inputs":      {5, []int{36, 12, 3, 1}, []int{3, 1, 5, 1}, []int{60, 20, 5, 1}, slices.Repeat([][3]int{{5, 4, 1}}, 6)},
		"crossed":             {5, []int{0, 12, 3, 1}, []int{45, 15, 5, 1}, []int{60, 20, 5, 1}, [][3]int{{5, 4, 3}, {5, 4, 3}}},
	} {
		view := func(rows, columns int, strides []int) *cuda.View {
			return &cuda.View{Memory: anywhere.Memory, DType: dtype.Float32, Shape: []int{2, 3, rows, columns}, Strides: strides}
		}
		var queue recorder
		require.NoError(t, multiply(&queue, view(4, c.n, c.c), view(4, 3, c.a), view(3, c.n, c.b), Options{Alpha: 1}))
		assert.Equal(t, c.want, queue.calls, name)
	}
}

func TestTheHostRefusesBatchesThatCuBLASMay(t *testing.T) {
	d, err := host.New(host.Options{}).Open(0)
	require.NoError(t, err)
	defer d.Close()
	queue, err := d.NewStream(0, false)
	require.NoError(t, err)
	for _, strides := range [][3]int{{-4, 4, 4}, {4, 1, 4}, {4, 4, 0}, {4, 4, 2}} {
		matrix := func(i int) driver.Matrix { return driver.Matrix{Leading: 2, BatchStride: strides[i]} }
		err := queue.Gemm(&driver.Gemm{DType: dtype.Float32, M: 2, N: 2, K: 2, Batch: 2, A: matrix(0), B: matrix(1), C: matrix(2)})
		assert.ErrorContains(t, err, "batch strides", "%v", strides)
	}
}

func TestZeroTimesInfinityIsNaN(t *testing.T) {
	s := defaultStream(t)
	for _, d := range []dtype.DType{dtype.Float16, dtype.Float64} {
		zeros, infinities := upload(t, s, d, filled(4, 0), 2, 2), upload(t, s, d, filled(4, cmplx.Inf()), 2, 2)
		for _, pair := range [][2]cuda.View{{zeros, infinities}, {infinities, zeros}} {
			c := upload(t, s, d, filled(4, 1), 2, 2)
			require.NoError(t, Matmul(s, c, pair[0], pair[1]))
			for _, x := range download(t, s, c) {
				assert.True(t, cmplx.IsNaN(x), "%v: %v", d, x)
			}
		}
	}
}

func TestEmptyShapes(t *testing.T) {
	s := defaultStream(t)
	for _, batch := range []int{1, 3} {
		c := upload(t, s, dtype.Float64, filled(batch*6, cmplx.NaN()), batch, 2, 3)
		require.NoError(t, Matmul(s, c, upload(t, s, dtype.Float64, nil, batch, 2, 0), upload(t, s, dtype.Float64, nil, batch, 0, 3)))
		assert.Equal(t, filled(batch*6, 0), download(t, s, c))
	}
	b := upload(t, s, dtype.Float64, filled(6, 1), 2, 3)
	assert.NoError(t, Matmul(s, upload(t, s, dtype.Float64, nil, 0, 3), upload(t, s, dtype.Float64, nil, 0, 2), b))
}

func TestPrecisionIsKept(t *testing.T) {
	s := defaultStream(t)
	// TF32 would round 2049 to 2048.
	c := upload(t, s, dtype.Float32, filled(64*64, cmplx.NaN()), 64, 64)
	require.NoError(t, Matmul(s, c, upload(t, s, dtype.Float32, filled(64*64, 2049), 64, 64), upload(t, s, dtype.Float32, diagonal(64, 1), 64, 64)))
	assert.Equal(t, filled(64*64, 2049), download(t, s, c))

	// Partial sums in float16 would overflow before they cancel.
	const k = 4096
	row := slices.Concat(filled(k/2, 1024), filled(k/2-1, -1024), filled(1, -1023))
	c = upload(t, s, dtype.Float16, filled(4, complex(math.Inf(1), 0)), 2, 2)
	require.NoError(t, Matmul(s, c, upload(t, s, dtype.Float16, slices.Repeat(row, 2), 2, k), upload(t, s, dtype.Float16, filled(2*k, 1), k, 2)))
	assert.Equal(t, filled(4, 1), download(t, s, c))
}

func TestBadOperandsAreRefused(t *testing.T) {
	s := defaultStream(t)
	for name, c := range map[string]struct {
		spoil func(c, a, b *cuda.View)
		class error
		text  string
	}{
		"integers":        {func(c, a, b *cuda.View) { c.DType, a.DType, b.DType = dtype.Int32, dtype.Int32, dtype.Int32 }, errs.DType, "int32"},
		"mixed dtypes":    {func(_, a, _ *cuda.View) { a.DType = dtype.Float16 }, errs.DType, "float16 @ float32"},
		"zero views":      {func(c, a, b *cuda.View) { *c, *a, *b = cuda.View{}, cuda.View{}, cuda.View{} }, errs.DType, "invalid"},
		"inner sizes":     {func(_, a, _ *cuda.View) { a.Shape = []int{2, 3, 2} }, errs.Shape, "(2, 3, 2) @ (2, 3, 3)"},
		"batches":         {func(_, _, b *cuda.View) { b.Shape = []int{1, 3, 3} }, errs.Shape, "(1, 3, 3)"},
		"vectors":         {func(c, a, b *cuda.View) { c.Shape, a.Shape, b.Shape = []int{3}, []int{3}, []int{3} }, errs.Shape, "(3,)"},
		"negative extent": {func(c, a, _ *cuda.View) { c.Shape[1], a.Shape[1] = -1, -1 }, errs.Shape, "negative"},
		"no memory":       {func(_, _, b *cuda.View) { b.Memory = nil }, errs.Value, "no memory"},
		"freed":           {func(_, a, _ *cuda.View) { memory(a).Free() }, errs.Freed, "freed"},
		"a broadcast row": {func(_, a, _ *cuda.View) { a.Strides[1] = 0 }, errs.Value, "copy it first"},
		"windows":         {func(_, a, _ *cuda.View) { a.Strides[1] = 1 }, errs.Value, "copy it first"},
		"past the end":    {func(c, _, _ *cuda.View) { c.Offset = 1 }, errs.Index, "outside"},
		"before":          {func(_, a, _ *cuda.View) { a.Strides[0] = -9 }, errs.Index, "outside"},
		"a vast stride":   {func(_, a, _ *cuda.View) { a.Strides[1] = math.MaxInt }, errs.Index, "outside"},
		"read-only":       {func(c, _, _ *cuda.View) { c.ReadOnly = true }, errs.Value, "read-only"},
		"broadcast c":     {func(c, _, _ *cuda.View) { c.Strides[0] = 0 }, errs.Value, "overlaps itself"},
		"sliding c":       {func(c, _, _ *cuda.View) { c.Strides[0] = 8 }, errs.Value, "overlaps itself"},
		"a = a @ b":       {func(c, a, _ *cuda.View) { *c = *a }, errs.Value, "overlaps an input"},
		"b = a @ b":       {func(c, _, b *cuda.View) { *c = *b }, errs.Value, "overlaps an input"},
	} {
		var v [3]cuda.View
		for i := range v {
			v[i] = upload(t, s, dtype.Float32, filled(18, 1), 2, 3, 3)
		}
		assert.ErrorIs(t, Matmul(nil, v[0], v[1], v[2]), errs.Value)
		c.spoil(&v[0], &v[1], &v[2])
		err := Matmul(s, v[0], v[1], v[2])
		assert.ErrorIs(t, err, c.class, name)
		assert.ErrorContains(t, err, c.text, name)
	}
}

func TestOperandsMayInterleaveInOneBlock(t *testing.T) {
	s := defaultStream(t)
	left := upload(t, s, dtype.Float64, []complex128{1, 2, 0, 0, 3, 4, 0, 0}, 2, 4)
	left.Shape = []int{2, 2}
	right := left
	right.Offset = 2
	before := memory(&left).Stamp()
	require.NoError(t, Matmul(s, right, left, left))
	assert.Equal(t, []complex128{1, 2, 7, 10, 3, 4, 15, 22}, download(t, s, left))
	assert.True(t, memory(&left).WrittenSince(before, new(region(&right))))
	assert.False(t, memory(&left).WrittenSince(before, new(region(&left))))
}

func TestStreamsMultiplyAtOnce(t *testing.T) {
	const n = 64
	var group errgroup.Group
	results := make([]cuda.View, 8)
	for k := range results {
		s, err := defaultStream(t).Device().NewStream(cuda.StreamOptions{})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, s.Close()) })
		a, ones := upload(t, s, dtype.Float32, diagonal(n, k), n, n), upload(t, s, dtype.Float32, filled(n*n, 1), n, n)
		results[k] = upload(t, s, dtype.Float32, filled(n*n, -1), n, n)
		group.Go(func() (err error) {
			for range 20 {
				err = errors.Join(err, Matmul(s, results[k], a, ones))
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	for k, c := range results {
		assert.Equal(t, filled(n*n, complex(float64(k), 0)), download(t, defaultStream(t), c))
	}
}

func TestProductsReplayFromAGraph(t *testing.T) {
	s := defaultStream(t)
	a := upload(t, s, dtype.Float32, diagonal(2, 3), 2, 2)
	square, cleared := upload(t, s, dtype.Float32, filled(4, 1), 2, 2), upload(t, s, dtype.Float32, filled(4, 1), 2, 2)
	wide, tall := upload(t, s, dtype.Float32, nil, 0, 2), upload(t, s, dtype.Float32, nil, 2, 0)
	graph, err := (*device.Stream)(s).Capture(driver.GraphOptions{}, func(capture *device.Stream) error {
		return errors.Join(Matmul((*cuda.Stream)(capture), square, a, a), Matmul((*cuda.Stream)(capture), cleared, tall, wide))
	})
	require.NoError(t, err)
	defer graph.Close()
	assert.Equal(t, filled(4, 1), download(t, s, square))
	require.NoError(t, graph.Launch((*device.Stream)(s)))
	assert.Equal(t, diagonal(2, 9), download(t, s, square))
	assert.Equal(t, filled(4, 0), download(t, s, cleared))
}

func BenchmarkMatmul32(b *testing.B) {
	s := defaultStream(b)
	x, y := upload(b, s, dtype.Float32, filled(32*32, 1), 32, 32), upload(b, s, dtype.Float32, filled(32*32, 0), 32, 32)
	b.ReportAllocs()
	for b.Loop() {
		if err := Matmul(s, y, x, x); err != nil {
			b.Fatal(err)
		}
	}
}
