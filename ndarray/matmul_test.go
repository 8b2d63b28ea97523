package ndarray_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	nd "github.com/gonda/gonda/ndarray"
)

func TestMatmulAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Small integers make every dtype exact.
	dense := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(int, int, float64) float64 { return float64(random.IntN(7) - 3) }, m)
		return m
	}
	var s nd.Scope
	defer s.Free()
	a, b := dense(37, 20), dense(45, 20)
	var want mat.Dense
	want.Mul(a.Slice(1, 37, 2, 20), b.Slice(0, 45, 2, 20).T())
	for _, d := range []nd.DType{nd.Int32, nd.Float16, nd.Float32, nd.Float64, nd.Complex64, nd.Complex128} {
		x, y := s.Eval(s.Own(nd.FromMatrix(a)).AsType(d)), s.Eval(s.Own(nd.FromMatrix(b)).AsType(d))
		product := x.Slice(nd.From(1), nd.From(2)).Matmul(y.Slice(nd.All, nd.From(2)).T())
		assert.Equal(t, d, product.DType())
		explained, err := product.Explain()
		require.NoError(t, err)
		assert.Len(t, explained.Steps, 1, "sliced and transposed operands need no copy")
		got, err := nd.ToDense(product.Real())
		require.NoError(t, err)
		assert.True(t, mat.Equal(&want, got), d)
	}
}

func TestMatmulOfVectorsBatchesAndAwkwardLayouts(t *testing.T) {
	v := arrayOf(t, []float64{1, 2, 3})
	m := arrayOf(t, []float64{1, 2, 3, 4, 5, 6}, 2, 3)
	windows := arrayOf(t, []float64{1, 2, 3, 4}).SlidingWindowView(3, 0)
	for name, c := range map[string]struct {
		got   nd.Expr
		shape []int
		want  []float64
	}{
		"two vectors":      {v.Matmul(v), nil, []float64{14}},
		"matrix, vector":   {m.Matmul(v), []int{2}, []float64{14, 32}},
		"vector, matrix":   {v.Matmul(m.T()), []int{2}, []float64{14, 32}},
		"reversed":         {m.Flip().Matmul(v.Flip()), []int{2}, []float64{32, 14}},
		"mixed dtypes":     {m.AsType(nd.Int8).Matmul(v.AsType(nd.Float32)), []int{2}, []float64{14, 32}},
		"batches":          {m.Reshape(2, 1, 1, 3).Matmul(nd.Stack(0, m.T(), m.T().Neg())), []int{2, 2, 1, 2}, []float64{14, 32, -14, -32, 32, 77, -32, -77}},
		"stride 0":         {v.BroadcastTo(2, 3).Matmul(nd.Ones(nd.Float64, 3)), []int{2}, []float64{6, 6}},
		"overlapping rows": {windows.Matmul(windows.T()), []int{2, 2}, []float64{14, 20, 20, 29}},
		"chained":          {m.Matmul(m.T()).T().Matmul(m).Slice(0).Add(1), []int{3}, []float64{143, 189, 235}},
		"no rows":          {m.Slice(nd.To(0)).Matmul(m.T()), []int{0, 2}, []float64{}},
	} {
		assert.Equal(t, c.want, valuesOf[float64](t, c.got), name)
		assert.True(t, slices.Equal(c.shape, c.got.Shape()), name)
	}
	assert.ErrorContains(t, m.Matmul(m).Err(), "(2, 3) and (2, 3)")
	assert.ErrorIs(t, m.Matmul(2).Err(), nd.ErrShape)
	assert.ErrorIs(t, nd.Ones(nd.Float32, 2, 3, 3).Matmul(nd.Ones(nd.Float32, 3, 3, 3)).Err(), nd.ErrShape)
}

func TestMatmulTraps(t *testing.T) {
	var s nd.Scope
	defer s.Free()
	all := func(x any, want float64) bool {
		same, err := nd.Item[bool](s.Eval(x).Equal(want).All())
		require.NoError(t, err)
		return same
	}
	a := s.Eval(nd.Ones(nd.Float32, 2, 600, 600))
	s.Assign(a, a.Matmul(a))
	assert.True(t, all(a, 600), "into its own input")

	out := s.Eval(nd.Full(nd.Float32, math.NaN(), 4, 2, 3))
	s.Assign(out, s.Eval(nd.Ones(nd.Float32, 4, 2, 0)).Matmul(nd.Ones(nd.Float32, 0, 3)))
	assert.True(t, all(out, 0), "inner size 0")

	assert.True(t, all(nd.Full(nd.Float32, 2049, 64, 64).Matmul(nd.Identity(nd.Float32, 64)), 2049), "no TF32")
}

func TestAProductThatIsNeededInTwoFormsIsMadeOnce(t *testing.T) {
	var s nd.Scope
	defer s.Free()
	x := s.Eval(nd.Ones(nd.Float32, 256, 256))
	p := x.Matmul(x)
	e := p.Mul(0.5).Neg().Mul(p.Sqrt())
	explained, err := e.Explain()
	require.NoError(t, err)
	require.Len(t, explained.Steps, 2)
	assert.Equal(t, "matmul", explained.Steps[0].Name)
	assert.Equal(t, []float32{-128 * 16}, valuesOf[float32](t, e.Max()))
}
