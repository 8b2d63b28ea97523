package ndarray_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/elementwise"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

func valuesOf[T nd.Element](t *testing.T, operand any) []T {
	t.Helper()
	values, err := nd.ToSlice[T](operand)
	require.NoError(t, err)
	return values
}

func TestElementwiseKernelsAsCuPyUsersWriteThem(t *testing.T) {
	x := arrayOf(t, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	row := arrayOf(t, []float32{10, 20, 30})
	for name, c := range map[string]struct {
		in, out, operation string
		options            []elementwise.Option
		operands           []any
		want               []float64
	}{
		"broadcast":   {"T x, T y", "T z", "z = (x - y) * 2", nil, []any{x, row}, []float64{-18, -36, -54, -12, -30, -48}},
		"scalar":      {"T x, T y", "T z", "z = x * y // halved", nil, []any{0.5, row}, []float64{5, 10, 15}},
		"numpy names": {"single x, int n", "float z", "z = x + sizeof(z) * sizeof(n)", nil, []any{row, 1}, []float64{74, 84, 94}},
		"i is logical": {"T x", "T z", "z = x * 100 + i + _ind.size()", nil, []any{x.T()},
			[]float64{106, 407, 208, 509, 310, 611}},
		"raw follows strides": {"T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]", nil, []any{x.Ravel(), x.T()},
			[]float64{7, 5, 8, 6, 9, 7}},
		"raw members": {"raw T y", "int64 z", "z = y[{1, (int)i}] + y.shape()[0] * 10 + y.strides()[0] * 100 + y.ndim * 10000 + y.size() * 100000",
			nil, []any{x, nd.Size(2)}, []float64{621224, 621225}},
		"raw expression": {"raw T y", "T z", "z = y[2 - i]", nil, []any{row.Add(1), nd.Size(3)}, []float64{31, 21, 11}},
		"raw output":     {"T v", "raw T z", "z[2 - i] = v + i", nil, []any{float32(1), nd.Size(3)}, []float64{3, 2, 1}},
		"preamble": {"T x", "T z", "z = twice(x) + OFFSET",
			[]elementwise.Option{elementwise.Preamble("#define OFFSET i\n__device__ T twice(T v) { return 2 * v; }")},
			[]any{row}, []float64{20, 41, 62}},
		"loop_prep": {"T x, T c", "T z", "z = x * scale", []elementwise.Option{elementwise.LoopPrep("const T scale = c + 1")},
			[]any{row, 2}, []float64{30, 60, 90}},
		"coordinates": {"T x", "T z", "z = _ind.get()[0] * 10 + _ind.get()[1] + _raw_x[_ind.get()] * 100",
			[]elementwise.Option{elementwise.ReduceDims(false)}, []any{x}, []float64{100, 201, 302, 410, 511, 612}},
		"merged axes": {"T x", "T z", "z = _ind.ndim", nil, []any{x}, []float64{1, 1, 1, 1, 1, 1}},
		"block size":  {"T x", "T z", "z = blockDim.x", []elementwise.Option{elementwise.BlockSize(64)}, []any{row}, []float64{64, 64, 64}},
		"options":     {"T x", "T z", "z = x + GAIN", []elementwise.Option{elementwise.CompilerOptions("-DGAIN=3")}, []any{row}, []float64{13, 23, 33}},
		"builtins": {"T x", "float64 z", "z = _floor_divide(-7, 2) + abs(complex<T>(3, 4)) + (M_PI < CUDART_INF)", nil,
			[]any{row.Slice(0)}, []float64{2}},
		"no elements": {"T x", "T z", "this is never compiled", nil, []any{row.Slice(nd.To(0))}, []float64{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := elementwise.New(c.in, c.out, c.operation, "double", c.options...)
			assert.Equal(t, c.want, valuesOf[float64](t, nd.Map(k, c.operands...)))
		})
	}
}

func TestKernelsOnHalfAndComplex(t *testing.T) {
	k := elementwise.New("T x, T y", "T z", "z = x*x + y*y", "squares")
	half := arrayOf(t, []float16.Float16{float16.Fromfloat32(3)})
	assert.Equal(t, []float32{25}, valuesOf[float32](t, nd.Map(k, half, 4)))
	assert.Equal(t, []complex128{-4 + 4i}, valuesOf[complex128](t, nd.Map(k, arrayOf(t, []complex128{1 + 2i}), 1i)))
}

func TestSuppliedOutputs(t *testing.T) {
	x := arrayOf(t, []int32{1, 2, 3, 4})
	for name, c := range map[string]struct {
		in, out, operation string
		want               []int32
	}{
		"read":          {"T x", "T y", "y += x", []int32{11, 22, 33, 44}},
		"skipped":       {"T x", "T y", "if (x % 2) continue; y = -x", []int32{10, -2, 30, -4}},
		"conditional":   {"T x", "T y", "if (x > 2) { y = 0; }", []int32{10, 20, 0, 0}},
		"left early":    {"T x", "T y", "if (x > 1) return; y = 7", []int32{7, 20, 30, 40}},
		"atomic":        {"T x", "raw T y", "atomicAdd(&y[x % 2], x)", []int32{16, 24, 30, 40}},
		"writable, too": {"T x, _non_const T y", "", "y *= x", []int32{10, 40, 90, 160}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			y := arrayOf(t, []int32{40, 30, 20, 10}).Flip()
			require.NoError(t, nd.MapInto(elementwise.New(c.in, c.out, c.operation, "k"), x, y))
			assert.Equal(t, c.want, valuesOf[int32](t, y))
		})
	}
}

func TestASuppliedOutputBindsThePlaceholderAndTheShape(t *testing.T) {
	y := arrayOf(t, make([]float32, 4), 2, 2)
	require.NoError(t, nd.MapInto(elementwise.New("T c, int32 x", "T y", "y = c / x", "k"), 1, arrayOf(t, []int32{2, 4}), y))
	assert.Equal(t, []float32{0.5, 0.25, 0.5, 0.25}, valuesOf[float32](t, y))
}

func TestAKernelReadsItsInputsAsTheyWere(t *testing.T) {
	const n = 100_000
	for _, operation := range []string{"y = x[_ind.size() - 1 - i]", "y = x[_ind.size() - 1 - i]; break"} {
		var s nd.Scope
		x := s.Eval(nd.Arange(nd.Int32, n))
		require.NoError(t, nd.MapInto(elementwise.New("raw T x", "T y", operation, "reverse"), x, x))
		same, err := nd.ArrayEqual(x, nd.Arange(nd.Int32, n).Flip())
		require.NoError(t, err)
		assert.True(t, same, operation)
		s.Free()
	}
}

func TestSeveralOutputsTakeOneLaunch(t *testing.T) {
	x := arrayOf(t, []int64{7, 9})
	for _, ending := range []string{"", "; break"} {
		out := nd.MapN(elementwise.New("T x", "T q, T r", "q = x / 4; r = x % 4"+ending, "split"), x)
		var q, r []int64
		before := cuda.Stats().Launches
		require.NoError(t, nd.Run(out[0].Into(&q), out[1].Into(&r)))
		assert.EqualValues(t, 1, cuda.Stats().Launches-before)
		assert.Equal(t, [][]int64{{1, 2}, {3, 1}}, [][]int64{q, r})
		assert.Equal(t, []int64{4, 2}, valuesOf[int64](t, out[1].Add(1)))

		y := arrayOf(t, []int64{0, 0})
		require.NoError(t, nd.Run(out[0].Into(y), out[1].Mul(2).Into(&r)))
		assert.Equal(t, [][]int64{{1, 2}, {6, 2}}, [][]int64{valuesOf[int64](t, y), r})
	}
}

func TestKernelsWithClashingPreamblesCompose(t *testing.T) {
	with := func(body string) *elementwise.Kernel {
		return elementwise.New("T x", "T y", "y = f(x)", "k", elementwise.Preamble("__device__ T f(T x) { return "+body+"; }"))
	}
	x := arrayOf(t, []int32{1, 2})
	assert.Equal(t, []int32{22, 34}, valuesOf[int32](t, nd.Map(with("x * 10"), nd.Map(with("x + 1"), x)).Add(nd.Map(with("x + x"), x))))
}

func TestReductionKernelsAsCuPyUsersWriteThem(t *testing.T) {
	x := arrayOf(t, []float64{3, 4, 0, 5, 12, 84}, 2, 3)
	const pair = `struct best { T value; int at; __device__ best(T v, int j) : value(v), at(j) {} };
		__device__ best better(const best& a, const best& b) { return a.value > b.value ? a : b; }`
	l2 := reduction.New("T x", "T y", "x*x", "a + b", "y = sqrt(a)", "0", "l2")
	argmax := reduction.New("T x", "int32 at, T top", "best(x, _J)", "better(a, b)", "at = a.at, top = a.value", "-1e300, -1",
		"argmax", reduction.ReduceType("best"), reduction.Preamble(pair))
	mean := reduction.New("T x", "T y", "x", "a + b", "y = a / (_in_ind.size() / _out_ind.size())", "0", "mean")
	dot := reduction.New("T a, T b, T c", "T y", "a * b", "a + b", "y = a + c", "", "dot")
	weighted := reduction.New("T x, raw T w", "T y", "x * w[_J] + _raw_x[_j] - x", "a + b", "y = a + _i", "0", "weighted")
	count := reduction.New("T x", "int64 y", "x > 3", "a + b", "y = a", "0", "count", reduction.ReduceType("unsigned short"))
	for name, c := range map[string]struct {
		got   nd.Expr
		shape []int
		want  []float64
	}{
		"rows":      {nd.Reduce(l2, []int{-1}, x), []int{2}, []float64{5, 85}},
		"all":       {nd.Reduce(l2, nil, x.Slice(1)), []int{}, []float64{85}},
		"no axes":   {nd.Reduce(l2, []int{}, x.Slice(0).Neg()), []int{3}, []float64{3, 4, 0}},
		"keepdims":  {nd.Reduce(mean, []int{0}, x).KeepDims(), []int{1, 3}, []float64{4, 8, 42}},
		"nothing":   {nd.Reduce(l2, []int{1}, x.Slice(nd.All, nd.To(0))), []int{2}, []float64{0, 0}},
		"position":  {nd.Reduce(argmax, nil, x.T().Flip()), []int{}, []float64{0}},
		"second":    {nd.ReduceN(argmax, []int{1}, x)[1], []int{2}, []float64{4, 84}},
		"a and b":   {nd.Reduce(dot, []int{1}, x, x.Slice(0), 100), []int{2}, []float64{125, 163}},
		"raw":       {nd.Reduce(weighted, []int{0}, x, arrayOf(t, []float64{1, 10})), []int{3}, []float64{53, 125, 842}},
		"own type":  {nd.Reduce(count, []int{0, 1}, x), []int{}, []float64{4}},
		"long rows": {nd.Reduce(argmax, []int{1}, nd.Arange(nd.Float64, 600_000).Reshape(2, -1).Sub(100_000).Abs().Neg()), []int{2}, []float64{100_000, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, valuesOf[float64](t, c.got))
			assert.ElementsMatch(t, c.shape, c.got.Shape())
		})
	}
}

func TestReduceInto(t *testing.T) {
	x, y := arrayOf(t, []int32{1, 2, 3, 4}, 2, 2), arrayOf(t, []float64{0.5, 0.25})
	k := reduction.New("X x", "Y y", "x", "a + b", "y += a", "0", "accumulate")
	require.NoError(t, nd.ReduceInto(k, []int{1}, x, y))
	require.NoError(t, nd.ReduceInto(k, []int{0}, x, y.Reshape(1, 2)))
	assert.Equal(t, []float64{7.5, 13.25}, valuesOf[float64](t, y))
}

func TestBadKernelsAndCallsAreNamed(t *testing.T) {
	x, wide := arrayOf(t, []float32{1, 2}), arrayOf(t, []float64{1, 2, 3})
	add := elementwise.New("T x, T y", "T z", "z = x + y", "add")
	declared := func(in, out, name string) error { return nd.Map(elementwise.New(in, out, "", name), x).Err() }
	top := reduction.New("T x", "T y", "x", "max(a, b)", "y = a", "", "top")
	for _, c := range []struct {
		err, class error
		text       string
	}{
		{declared("const T x", "T z", "k"), nd.ErrValue, `not "const"`},
		{declared("real x", "T z", "k"), nd.ErrValue, `"real" is neither`},
		{declared("T x;", "T z", "k"), nd.ErrValue, "not a C identifier"},
		{declared("T x,", "T z", "k"), nd.ErrValue, "a type and a name"},
		{declared("T i", "T z", "k"), nd.ErrValue, "reserved"},
		{declared("T x", "T x", "k"), nd.ErrValue, "used twice"},
		{declared("T x", "T z", "k() {} void j"), nd.ErrValue, "C identifier"},
		{declared("T x", "U z", "k"), nd.ErrDType, "supply the output"},
		{declared("T x", "raw T z", "k"), nd.ErrValue, "MapInto"},
		{declared("raw T x", "T z", "k"), nd.ErrValue, "Size(n)"},
		{declared("T x", "T y, T z", "k"), nd.ErrValue, "MapN"},
		{nd.Map(nil, x).Err(), nd.ErrValue, "nil"},
		{nd.Map(add, x).Err(), nd.ErrValue, "takes 2 operands, not 1"},
		{nd.Map(add, x, wide.Slice(nd.To(2))).Err(), nd.ErrDType, "y must be float32, not float64"},
		{nd.Map(add, wide, wide.Slice(nd.To(2))).Err(), nd.ErrShape, "(3,) and (2,)"},
		{nd.Map(add, x, x, nd.Size(2)).Err(), nd.ErrValue, "all raw"},
		{nd.Map(add, x.AsType(nd.Int8), 300).Err(), nd.ErrValue, "out of range"},
		{nd.MapInto(add, x, x, x.Slice(nd.To(1))), nd.ErrShape, "loop's shape (2,)"},
		{nd.MapInto(add, x, x, x.Neg()), nd.ErrValue, "Eval"},
		{nd.Reduce(nil, nil, x).Err(), nd.ErrValue, "nil"},
		{nd.Reduce(top, []int{0, -1}, x).Err(), nd.ErrAxis, "repeated"},
		{nd.Reduce(top, nil, x.Slice(nd.To(0))).Err(), nd.ErrValue, "no identity"},
		{nd.Reduce(top, nil, 1.5).Err(), nd.ErrValue, "input array"},
		{nd.ReduceInto(top, nil, x, x), nd.ErrShape, "result's shape ()"},
	} {
		assert.ErrorIs(t, c.err, c.class, c.text)
		assert.ErrorContains(t, c.err, c.text)
	}
}

func TestACompileErrorPointsAtTheUsersLine(t *testing.T) {
	x := arrayOf(t, []float32{1})
	_, err := nd.Map(elementwise.New("T x", "T z", "T y = x;\ny *= 2;\nz = missing", "mine"), x.Exp()).Eval()
	require.Error(t, err)
	assert.Regexp(t, `mine\.operation[(:]3\b.*missing`, err.Error())

	_, err = nd.Reduce(reduction.New("T x", "T z", "x", "a +\nmissing", "z = a", "0", "mine"), nil, x).Eval()
	require.Error(t, err)
	assert.Regexp(t, `mine\.reduce_expr[(:]2\b.*missing`, err.Error())
}

func TestConcurrentMissesCompileOnce(t *testing.T) {
	x := arrayOf(t, []float64{4})
	before := cuda.Stats().Compiles
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			got, err := nd.Item[float64](nd.Map(elementwise.New("T x", "T z", "z = sqrt(x) * M_PI", "once"), x))
			assert.NoError(t, err)
			assert.InDelta(t, 2*math.Pi, got, 1e-15)
		})
	}
	group.Wait()
	assert.LessOrEqual(t, cuda.Stats().Compiles-before, 1)
}
