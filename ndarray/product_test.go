package ndarray_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	nd "github.com/gonda/gonda/ndarray"
)

// smallIntegers returns float64s whose products add up exactly, in any order and in float32 too.
func smallIntegers(t testing.TB, seed uint64, shape ...int) (*nd.Array, []float64) {
	rng, data := rand.New(rand.NewPCG(seed, 0)), make([]float64, nd.Zeros(nd.Bool, shape...).Size())
	for i := range data {
		data[i] = float64(rng.IntN(9) - 4)
	}
	return arrayOf(t, data, shape...), data
}

func denseOf(t testing.TB, seed uint64, rows, columns int) (*nd.Array, *mat.Dense) {
	a, data := smallIntegers(t, seed, rows, columns)
	return a, mat.NewDense(rows, columns, data)
}

func assertDense(t *testing.T, want mat.Matrix, e nd.Expr, name string) {
	got, err := nd.ToDense(e)
	require.NoError(t, err, name)
	assert.True(t, mat.Equal(want, got), name)
}

// stepsOf names the library calls of an expression, and calls each generated kernel "kernel".
func stepsOf(t *testing.T, results ...nd.Result) string {
	explanation, err := nd.Explain(results...)
	require.NoError(t, err)
	var names []string
	for _, step := range explanation.Steps {
		if step.Source != "" {
			step.Name = "kernel"
		}
		names = append(names, step.Name)
	}
	return strings.Join(names, " ")
}

func intoNew(e nd.Expr) nd.Result { return e.Into(new(*nd.Array)) }

func TestProductsAgreeWithGonum(t *testing.T) {
	for _, size := range [][3]int{{3, 4, 5}, {130, 90, 110}} {
		x, a := denseOf(t, 1, size[0], size[1])
		y, b := denseOf(t, 2, size[1], size[2])
		var want mat.Dense
		want.Mul(a, b)
		for name, e := range map[string]nd.Expr{
			"matmul": x.Matmul(y), "tf32": x.AsType(nd.Float32).MatmulTF32(y.AsType(nd.Float32)), "dot": x.Dot(y),
			"tensordot": x.T().TensorDot(y, []int{0}, []int{-2}), "einsum": nd.Einsum("kj,ik", y, x),
			"vecdot": x.ExpandDims(1).VecDot(y.T()),
		} {
			assertDense(t, &want, e, name)
		}
	}
	x, a := denseOf(t, 3, 3, 3)
	y, b := denseOf(t, 4, 2, 4)
	var kron, outer mat.Dense
	kron.Kronecker(a, b)
	assertDense(t, &kron, x.Kron(y), "kron")
	outer.Outer(1, mat.NewVecDense(9, a.RawMatrix().Data), b.RowView(1))
	assertDense(t, &outer, x.Outer(y.Slice(1)), "outer")
	trace, err := nd.Item[float64](x.Trace(0))
	require.NoError(t, err)
	assert.Equal(t, mat.Trace(a), trace)
}

// einsumByLoops takes explicit subscripts with no ellipsis.
func einsumByLoops(terms []string, output string, extents map[byte]int, data [][]float64) []float64 {
	var at, size [128]int
	var letters []byte
	count := 1
	for letter, extent := range extents {
		if size[letter] = extent; strings.Contains(strings.Join(terms, ""), string(letter)) {
			letters = append(letters, letter)
		}
		if strings.Contains(output, string(letter)) {
			count *= extent
		}
	}
	place := func(term string) (p int) {
		for _, letter := range []byte(term) {
			p = p*size[letter] + at[letter]
		}
		return p
	}
	result := make([]float64, count)
	var loop func(letters []byte)
	loop = func(letters []byte) {
		if len(letters) > 0 {
			for at[letters[0]] = range size[letters[0]] {
				loop(letters[1:])
			}
			return
		}
		product := 1.0
		for i, term := range terms {
			product *= data[i][place(term)]
		}
		result[place(output)] += product
	}
	loop(letters)
	return result
}

func checkEinsum(t *testing.T, terms []string, output string, extents map[byte]int) nd.Expr {
	operands, data := make([]*nd.Array, len(terms)), make([][]float64, len(terms))
	for i, term := range terms {
		shape := []int{}
		for _, letter := range []byte(term) {
			shape = append(shape, extents[letter])
		}
		operands[i], data[i] = smallIntegers(t, uint64(i), shape...)
	}
	subscripts := strings.Join(terms, ",") + "->" + output
	e := nd.Einsum(subscripts, operands)
	got, err := nd.ToSlice[float64](e)
	require.NoError(t, err, subscripts)
	assert.True(t, slices.Equal(einsumByLoops(terms, output, extents, data), got), subscripts)
	return e
}

func TestEinsumAgreesWithLoops(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		terms, extents := make([]string, 1+rng.IntN(4)), map[byte]int{}
		for i := range terms {
			for range rng.IntN(4) {
				letter := "abcde"[rng.IntN(5)]
				terms[i], extents[letter] = terms[i]+string(letter), []int{0, 1, 2, 2, 3, 3, 4, 4, 5}[rng.IntN(9)]
			}
		}
		output := ""
		for _, i := range rng.Perm(5) {
			if _, used := extents["abcde"[i]]; used && rng.IntN(2) == 0 {
				output += "abcde"[i : i+1]
			}
		}
		checkEinsum(t, terms, output, extents)
	}
}

func TestLargeEinsumsAreMatrixProducts(t *testing.T) {
	extents := map[byte]int{'b': 3, 'i': 9, 'j': 8, 'k': 7, 'l': 10, 'n': 75}
	for subscripts, steps := range map[string]string{
		"bijkl,bkln->bijn": "matmul", "bijkl,kln->bijn": "matmul", "ijkl,bkln->bijn": "matmul", "bklij,bnkl->bnij": "matmul",
		"bijkl,blkn->bijn": "kernel matmul", "ijbkl,bkln->ijnb": "matmul kernel",
	} {
		inputs, output, _ := strings.Cut(subscripts, "->")
		assert.Equal(t, steps, stepsOf(t, intoNew(checkEinsum(t, strings.Split(inputs, ","), output, extents))), subscripts)
	}
}

func TestProductsTakeTheCheapestRoute(t *testing.T) {
	empty := func(d nd.DType, shape ...int) nd.Expr {
		a, err := nd.Empty(d, shape...)
		require.NoError(t, err)
		t.Cleanup(a.Free)
		return a.Expr
	}
	small, large, tiny := empty(nd.Float32, 32, 32), empty(nd.Float32, 200, 200), empty(nd.Float32, 50000, 3, 3)
	stack, whole := empty(nd.Float32, 4, 200, 200), empty(nd.Int32, 200, 200)
	for name, c := range map[string]struct {
		e     nd.Expr
		steps string
	}{
		"small":                {small.Matmul(small).Tanh(), "kernel"},
		"many tiny":            {tiny.Matmul(tiny), "kernel"},
		"integers":             {whole.Matmul(whole), "kernel"},
		"transposed":           {large.T().Dot(large), "matmul"},
		"TF32":                 {large.MatmulTF32(large), "matmul_tf32"},
		"broadcast batch":      {large.BroadcastTo(4, 200, 200).Matmul(stack), "matmul"},
		"reversed batch":       {stack.Flip(0).Matmul(large), "kernel matmul"},
		"ellipsis":             {nd.Einsum("...ij,...jk", stack.Slice(nd.To(1)), stack), "matmul"},
		"vector at one end":    {nd.Einsum("ij,jk,k", large, large, large.Slice(0)), "kernel kernel"},
		"unrelated pair first": {nd.Einsum("ij,kl,jk", large, large, large), "matmul matmul"},
	} {
		assert.Equal(t, c.steps, stepsOf(t, intoNew(c.e)), name)
	}
}

func TestArithmeticFoldsIntoTheCall(t *testing.T) {
	x, a := denseOf(t, 1, 110, 100)
	y, b := denseOf(t, 2, 100, 120)
	w, c := denseOf(t, 3, 110, 120)
	var product mat.Dense
	product.Mul(a, b)
	combination := func(alpha, beta float64) *mat.Dense {
		var want mat.Dense
		want.Apply(func(i, j int, p float64) float64 { return alpha*p + beta*c.At(i, j) }, &product)
		return &want
	}
	p := x.Matmul(y)
	for i, f := range []struct {
		e           nd.Expr
		alpha, beta float64
		steps       string
	}{
		{p.Mul(3), 3, 0, "matmul_multiply"},
		{nd.Scalar(5).Mul(p), 5, 0, "matmul_multiply"},
		{p.Neg().Div(4), -0.25, 0, "matmul_multiply_negative"},
		{p.Mul(2).Mul(3), 6, 0, "matmul_multiply kernel"},
		{p.Sub(w), 1, -1, "kernel matmul_subtract"},
		{w.Sub(p.Neg()), 1, 1, "kernel matmul_add"},
		{p.Add(p), 2, 0, "matmul kernel"},
		{p.Add(p.Positive()), 2, 0, "matmul kernel"},
		{p.Add(w).Mul(2), 2, 2, "kernel matmul_add kernel"},
		{p.Add(x.Matmul(y.Neg())), 0, 0, "kernel matmul matmul_add"},
		{p.Mul(0), 0, 0, "matmul kernel"},
	} {
		assert.Equal(t, f.steps, stepsOf(t, intoNew(f.e)), "case %d", i)
		assertDense(t, combination(f.alpha, f.beta), f.e, f.steps)
	}
	halves := x.AsType(nd.Float16).Matmul(y.AsType(nd.Float16))
	singles := x.AsType(nd.Float32).Matmul(y.AsType(nd.Float32))
	for i, e := range []nd.Expr{
		halves.Mul(2), singles.Mul(1e-50), singles.Div(1e50), singles.Add(w), p.Mul(math.NaN()), p.Mul(math.Inf(1)), p.Div(0),
		nd.Scalar(2).Div(p), p.Add(1), p.Add(w.Slice(0)), p.Mul(w),
	} {
		assert.True(t, strings.HasSuffix(stepsOf(t, intoNew(e)), "matmul kernel"), "case %d", i)
	}

	update := w.Sub(p.Mul(0.5)).Into(w)
	assert.Equal(t, "matmul_multiply_negative_add", stepsOf(t, update))
	require.NoError(t, nd.Run(update))
	assertDense(t, combination(-0.5, 1), w.Expr, "in place")
}

func TestAnAccumulatedProductMayReadItsDestination(t *testing.T) {
	x, a := denseOf(t, 1, 110, 110)
	var want mat.Dense
	want.Mul(a, a)
	want.Add(&want, a)
	require.NoError(t, x.Assign(x.Add(x.Matmul(x))))
	assertDense(t, &want, x.Expr, "x += x @ x")
}

func TestProductShapesAndDTypes(t *testing.T) {
	f := func(shape ...int) nd.Expr { return nd.Ones(nd.Float32, shape...) }
	for name, c := range map[string]struct {
		e     nd.Expr
		shape []int
		d     nd.DType
	}{
		"capitals first":  {nd.Einsum("aB", f(2, 3)), []int{3, 2}, nd.Float32},
		"spaces":          {nd.Einsum(" i ... , ... -> ... i", f(2, 1, 4), f(3, 1)), []int{3, 4, 2}, nd.Float32},
		"stretched label": {nd.Einsum("i,i->i", f(1), f(0)), []int{0}, nd.Float32},
		"narrow sum":      {nd.Einsum("i->", nd.Ones(nd.Int8, 3)), nil, nd.Int8},
		"strong scalar":   {f(2).Dot(2.0), []int{2}, nd.Float64},
		"dot of stacks":   {f(2, 3, 4).Dot(f(5, 4, 6)), []int{2, 3, 5, 6}, nd.Float32},
		"uneven kron":     {f(2).Kron(f(3, 4)), []int{3, 8}, nd.Float32},
		"batched trace":   {nd.Ones(nd.Bool, 2, 3, 3).Trace(1, 1, 2), []int{2}, nd.Int64},
	} {
		require.NoError(t, c.e.Err(), name)
		assert.True(t, slices.Equal(c.shape, c.e.Shape()), "%s: %v", name, c.e.Shape())
		assert.Equal(t, c.d, c.e.DType(), name)
	}
	for class, failures := range map[error][]nd.Expr{
		nd.ErrShape: {
			f(2, 3).Dot(f(2)), f(3).VecDot(f(1)), f(2, 3).VecDot(f(4, 3)), f(3).VecDot(1), f(3).Trace(0),
			f(3).TensorDot(f(3), []int{0}, nil), nd.Einsum("ii", f(1, 3)), nd.Einsum("ij", f(2)), nd.Einsum("i", f(2, 2)),
			f(1 << 40).Outer(f(1 << 40)), f(1 << 40).Kron(f(1 << 40)),
		},
		nd.ErrAxis: {f(3).TensorDot(f(3), []int{1}, []int{0}), f(3, 3).TensorDot(f(3, 3), []int{0, 1}, []int{0, 0})},
		nd.ErrValue: {
			nd.Einsum("i,i", f(2)), nd.Einsum(""), nd.Einsum("i->ii", f(2)), nd.Einsum("...i->i", f(2, 3)), nd.Einsum("..i", f(2)),
			nd.Einsum("i->i->i", f(2)), nd.Einsum("é", f(2)), nd.Einsum("i", nil),
			f(2).Dot(nil), f(2).VecDot("x"), f(2).Outer(nil), f(2).Kron(nil), nd.Expr{}.Dot(f(2)), nd.Expr{}.Kron(f(2)), nd.Expr{}.VecDot(f(2)),
		},
	} {
		for i, e := range failures {
			assert.ErrorIs(t, e.Err(), class, "case %d", i)
		}
	}
}

// FuzzEinsum holds that any subscripts are either refused with a class, or give something that can be planned.
func FuzzEinsum(f *testing.F) {
	for _, seed := range []string{"ij,jk->ik", "...i,i...", "ii,...->...", "a...b,B.->", ",", "->,", "i......", "\xff,j"} {
		f.Add(seed, uint32(0x232), uint32(0x32))
		f.Add(seed, uint32(0x33), uint32(0x13))
	}
	f.Fuzz(func(t *testing.T, subscripts string, first, second uint32) {
		var operands []nd.Expr
		for i := range strings.Count(subscripts, ",") + 1 {
			var shape []int
			for digits := []uint32{first, second}[i%2]; digits > 0; digits >>= 4 {
				shape = append(shape, int(digits%4))
			}
			operands = append(operands, nd.Ones(nd.Float32, shape...))
		}
		if _, err := nd.Einsum(subscripts, operands).Explain(); err != nil {
			assert.True(t, errors.Is(err, nd.ErrValue) || errors.Is(err, nd.ErrShape), "%v", err)
		}
	})
}

func BenchmarkBuildingASmallMatmul(b *testing.B) {
	x := arrayOf(b, make([]float32, 32*32), 32, 32)
	b.ReportAllocs()
	for b.Loop() {
		x.Matmul(x)
	}
}

func TestAKeptTraceBroadcastsAgainstItsMatrices(t *testing.T) {
	x := counting(t, 2, 2, 2)
	for _, c := range []struct {
		axes []int
		want []float64
	}{
		{[]int{-1, 1}, []float64{-3, -2, -1, 0, -7, -6, -5, -4}},
		{nil, []float64{-6, -7, -4, -5, -2, -3, 0, -1}},
	} {
		got, err := nd.ToSlice[float64](x.Sub(x.Trace(0, c.axes...).KeepDims()))
		require.NoError(t, err)
		assert.Equal(t, c.want, got, "axes %v", c.axes)
	}
}
