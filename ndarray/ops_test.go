package ndarray

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// NumPy's own answers for every operation are in the conformance suites. These tests cover what
// those leave out.

func vectorOf[T Element](t testing.TB, values ...T) *Array {
	a, err := FromSlice(values)
	require.NoError(t, err)
	t.Cleanup(a.Free)
	return a
}

// computeAll runs the expressions together, so that they share a kernel.
func computeAll[T Element](t *testing.T, exprs ...Expr) [][]T {
	values, results := make([][]T, len(exprs)), make([]Result, len(exprs))
	for i, e := range exprs {
		results[i] = e.Into(&values[i])
	}
	require.NoError(t, Run(results...))
	return values
}

func TestSpecialFunctionsAgreeWithGo(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 2)), make([]float64, 200)
	for i := range points {
		points[i] = float64(random.Float32()*16 - 8)
	}
	want := []func(float64) float64{
		math.Erf, math.Erfc, math.Gamma,
		func(x float64) float64 { y, _ := math.Lgamma(x); return y },
		func(x float64) float64 { return math.Exp(x) / (1 + math.Exp(x)) },
	}
	const lgamma = 3 // near its zeros, only its absolute error is small
	for d, ulp := range map[DType]float64{Float32: 0x1p-23, Float64: 0x1p-52} {
		x := vectorOf(t, points...).AsType(d)
		for f, got := range computeAll[float64](t, x.Erf(), x.Erfc(), x.Gamma(), x.LGamma(), x.Sigmoid()) {
			for i, point := range points {
				scale := math.Abs(want[f](point))
				if f == lgamma {
					scale += 4
				}
				assert.InDelta(t, want[f](point), got[i], 16*ulp*scale, "function %d of %v in %v", f, point, d)
			}
		}
	}
}

func TestComplexFunctionsOnBranchCutsAndAtExtremes(t *testing.T) {
	const huge = math.MaxFloat64
	below := complex(-4, math.Copysign(0, -1))
	z := vectorOf(t, -4, below, complex(huge, huge), 710+0.8i)
	got := computeAll[complex128](t, z.Sqrt(), z.Log(), z.ArcCos(), z.ArcTanh(), z.Exp(), z.Tanh())
	for i, c := range []struct{ got, want complex128 }{
		{got[0][0], 2i}, {got[0][1], -2i}, {got[0][2], cmplx.Sqrt(1+1i) * complex(math.Sqrt(huge), 0)},
		{got[1][1], complex(math.Log(4), -math.Pi)}, {got[1][2], complex(1024.5*math.Ln2, math.Pi/4)},
		{got[2][0], complex(math.Pi, -math.Acosh(4))}, {got[2][1], complex(math.Pi, math.Acosh(4))},
		{got[3][1], complex(math.Atanh(-0.25), -math.Pi/2)}, {got[3][2], math.Pi / 2 * 1i},
		{got[4][3] / 4, cmplx.Exp(700+0.8i) * complex(math.Exp(10)/4, 0)}, {got[5][3], 1},
	} {
		assert.LessOrEqual(t, cmplx.Abs(c.got-c.want), 2e-15*cmplx.Abs(c.want), "case %d: %v", i, c)
	}
}

func TestIntegerOperationsAreDefinedEverywhere(t *testing.T) {
	const low, high = math.MinInt32, math.MaxInt32
	x, y := vectorOf[int32](t, low, 7, -1, 5), vectorOf[int32](t, -1, 0, -3, 32)
	floats := vectorOf(t, math.NaN(), 1e30, -1e30, -1.9)
	assert.Equal(t, [][]int64{
		{low, 0, 0, 0}, {0, 0, -1, 5}, {0, 1, -1, -2052264063}, {0, 7, 0, 0}, {-1, 7, -1, 0}, {1, 7, 1, 1},
		{0, high, low, -1}, {0, 255, 0, 255}, {0, math.MaxUint32, 0, 0}, {0, math.MaxInt64, math.MinInt64, -1},
	}, computeAll[int64](t,
		x.FloorDivide(y), x.FMod(y), x.Pow(y), x.LeftShift(y), x.RightShift(y), x.GCD(y),
		floats.AsType(Int32), floats.AsType(Uint8), floats.AsType(Uint32), floats.AsType(Int64)))
}

func TestClipAndRoundOfIntegers(t *testing.T) {
	x := vectorOf[uint8](t, 0, 15, 25, 254)
	assert.Equal(t, [][]uint8{
		{0, 15, 20, 20}, {20, 20, 25, 254}, {0, 15, 25, 254}, {0, 20, 20, 250}, {0, 15, 25, 254},
	}, computeAll[uint8](t, x.Clip(nil, 20), x.Clip(20, 300), x.Clip(-1, nil), x.Round(-1), x.Round(1)))
	assert.ErrorIs(t, x.Clip(300, 400).Err(), ErrValue)
}

func TestShortcutsKeepTheBits(t *testing.T) {
	x := vectorOf[float32](t, 3, 0.1, 1e-38, 3e38, 7e-45)
	for _, divisor := range []float32{-4, 0x1p-126, 0x1p-130, 0x1p127, 3} {
		got := computeAll[float32](t, x.Div(divisor), x.Div(vectorOf(t, divisor)))
		assert.Equal(t, got[1], got[0], divisor)
	}
	got := computeAll[float32](t, x.Pow(2), x.Pow(1), x.Pow(0.5), x.Pow(-1), x.Mul(x), x.Add(0), x.Sqrt(), Scalar(1).Div(x))
	assert.Equal(t, got[4:], got[:4])
	assert.Equal(t, Float64, vectorOf[int8](t, 100).Pow(2.0).DType())
	assert.Equal(t, Int64, vectorOf(t, true).Pow(2).DType())
}

func TestRealAndImagAlias(t *testing.T) {
	z := vectorOf[complex64](t, 1+2i, 3+4i, 5+6i)
	require.NoError(t, z.Slice(From(1)).Imag().Assign(z.Slice(To(-1)).Real()))
	assert.Equal(t, [][]complex64{{1 + 2i, 3 + 1i, 5 + 3i}}, computeAll[complex64](t, z.Expr))
	assert.Error(t, z.AsType(Complex64).Real().Assign(0), "AsType copies")
}

func TestOperandErrorsNameTheCause(t *testing.T) {
	x := vectorOf[int8](t, 1, 2, 3)
	_, remainder := x.DivMod(1i)
	for _, c := range []struct {
		expr    Expr
		class   error
		message string
	}{
		{x.Add(vectorOf(t, 1, 2)).Exp().Pow(2), ErrShape, "add: shapes (3,) and (2,) do not broadcast"},
		{x.Mul(128), ErrValue, "multiply: the scalar 128 is out of range for int8"},
		{x.Pow(-2), ErrValue, "no negative powers"},
		{x.BitwiseOr(1.5), ErrDType, "bitwise_or: not defined for int8 and float64"},
		{remainder, ErrDType, "divmod: not defined for int8 and complex128"},
		{x.AsType(99), ErrDType, "astype: 99 is not a dtype"},
		{x.Sub("1"), ErrValue, "not string"},
		{x.Sub(nil), ErrValue, "not <nil>"},
		{x.Clip((*Array)(nil), 1), ErrValue, "nil or a zero value"},
		{Expr{}.Real().Imag().Round(1).Clip(nil, nil).IsClose(x, nil), ErrValue, "nil or a zero value"},
	} {
		assert.ErrorIs(t, c.expr.Err(), c.class, c.message)
		assert.ErrorContains(t, c.expr.Err(), c.message)
	}
}

func TestAnOperationAllocatesOnlyItsNodes(t *testing.T) {
	x := vectorOf[float32](t, 1, 2)
	assert.LessOrEqual(t, testing.AllocsPerRun(10, func() { x.Add(x) }), 1.0)
	assert.LessOrEqual(t, testing.AllocsPerRun(10, func() { x.Mul(2.5) }), 2.0)
}

func BenchmarkBuildExpr(b *testing.B) {
	x := vectorOf[float32](b, 1, 2)
	b.ReportAllocs()
	for b.Loop() {
		x.Mul(2.5).Add(x)
	}
}
