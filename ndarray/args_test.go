package ndarray_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/layout"
	nd "github.com/gonda/gonda/ndarray"
)

func TestBadArgumentsAreNamed(t *testing.T) {
	m := counting(t, 2, 3)
	for _, row := range []struct {
		e       nd.Expr
		class   error
		message string
	}{
		{nd.Zeros(nd.Int8, 1<<32, 1<<32), nd.ErrShape, "zeros: shape (4294967296, 4294967296) has more than 2^56"},
		{nd.Ones(0, 3), nd.ErrDType, "ones: 0 is not one of the element types"},
		{nd.Full(nd.Int64, m, 3), nd.ErrShape, "full: shape (2, 3) does not broadcast to (3,)"},
		{nd.Arange(nd.Float64, math.NaN()), nd.ErrValue, "arange: the steps of 1 from 0 to NaN"},
		{nd.Arange(nd.Uint8, -1, 3), nd.ErrValue, "arange: the scalar -1 is out of range for uint8"},
		{nd.Linspace(nd.Float64, m, 1, 3), nd.ErrValue, "linspace: a bound is a Go integer or float"},
		{nd.Meshgrid(m, nil)[0], nd.ErrValue, "meshgrid: an operand is"},
		{m.Slice(0, 3), nd.ErrIndex, "slice of shape (2, 3): index 3 is out of range for axis 1"},
		{m.Slice(uint64(math.MaxUint64)), nd.ErrIndex, "index 18446744073709551615 is out of range"},
		{m.Slice(nd.Ellipsis, nd.Ellipsis), nd.ErrIndex, "more than one Ellipsis"},
		{m.Slice([]string{"a"}), nd.ErrValue, "not []string"},
		{m.Slice(nd.To(0)).Reshape(0, -1), nd.ErrShape, "the -1 in (0, -1) cannot be worked out"},
		{m.Reshape(4, -1), nd.ErrShape, "reshape of shape (2, 3): 6 elements do not fit shape (4, -1)"},
		{m.Transpose(0), nd.ErrAxis, "does not list every axis"},
		{m.SlidingWindowView(4, 1), nd.ErrValue, "a window of 4 does not fit axis 1"},
		{nd.Zeros(nd.Bool, 1<<40).Unstack(0)[0], nd.ErrValue, "more than 2^20 views"},
		{m.Tile(1<<62, 4), nd.ErrShape, "tile of shape (2, 3)"},
		{m.Pad(nd.PadEdge, 1, 2, 3), nd.ErrValue, "pad of shape (2, 3): want 1 width"},
		{m.Pad(nd.PadConstant(1i), 0), nd.ErrDType, "pad: the complex scalar"},
		{m.Slice(nd.To(0)).Pad(nd.PadWrap, 1), nd.ErrValue, "axis 0 is empty"},
		{nd.Concatenate(0), nd.ErrValue, "nothing to join"},
		{nd.Concatenate(0, m, m.T()), nd.ErrShape, "shapes (2, 3) and (3, 2) differ outside axis 0"},
		{nd.Stack(0, []*nd.Array{m, nil}), nd.ErrValue, "nil"},
		{m.Sum(2), nd.ErrAxis, "sum of shape (2, 3): axis 2 is out of range"},
		{m.Greater(0).PTP(), nd.ErrDType, "ptp of shape (2, 3)"},
		{m.Matmul(m.T()).KeepDims(), nd.ErrValue, "straight after a reduction"},
		{nd.Einsum("ij->i", m).KeepDims(), nd.ErrValue, "straight after a reduction"},
		{m.Slice(nd.To(1)).CumSum(0).KeepDims(), nd.ErrValue, "straight after a reduction"},
		{nd.Ones(nd.Float32, slices.Repeat([]int{1}, layout.MaxAxes)...).Quantiles(nd.QuantileLinear, []float64{0.5}).KeepDims(), nd.ErrShape, "33 axes"},
		{m.Sum(1).Add(1).KeepDims(), nd.ErrValue, "straight after a reduction"},
	} {
		assert.ErrorIs(t, row.e.Err(), row.class, row.message)
		assert.ErrorContains(t, row.e.Err(), row.message)
	}
}

// wildArguments draws a value of any type that the API takes, most of them bad.
type wildArguments struct {
	*rand.Rand
	exprs []nd.Expr
}

func oneOf[T any](w wildArguments, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w wildArguments) integer() int {
	if w.IntN(4) > 0 {
		return w.IntN(6) - 2
	}
	return oneOf(w, math.MinInt, math.MinInt+1, -1<<56, 33, 1<<31, 1<<32, 1<<55, 1<<56, 1<<62, math.MaxInt)
}

func (w wildArguments) draw(of reflect.Type) reflect.Value {
	value := reflect.New(of).Elem()
	switch place := value.Addr().Interface().(type) {
	case *int:
		*place = w.integer()
	case *float64:
		*place = oneOf(w, 0, 1, -2.5, math.NaN(), math.Inf(1), math.Inf(-1))
	case *nd.DType:
		*place = nd.DType(w.IntN(17))
	case *nd.PadMode:
		*place = oneOf(w, nd.PadMode{}, nd.PadConstant(nil), nd.PadEdge, nd.PadReflect, nd.PadSymmetric, nd.PadWrap)
	case *any:
		*place = oneOf[any](w, w.integer(), w.integer(), oneOf(w, w.exprs...), oneOf(w, w.exprs...), w.exprs[:3],
			nil, (*nd.Array)(nil), "text", 0.5, math.Inf(1), 2i, true, uint64(math.MaxUint64),
			nd.NewAxis, nd.Ellipsis, nd.Range(w.integer(), w.integer()).Step(w.integer()))
	default:
		for range oneOf(w, 0, 1, 1, 2, 2, 3, 40) {
			value = reflect.Append(value, w.draw(of.Elem()))
		}
	}
	return value
}

// waits reports whether a call would count an operand's elements, of which there may be 2^56.
func waits(name string, args []reflect.Value) bool {
	switch name {
	case "Slice", "PlusAt":
		return slices.ContainsFunc(args[len(args)-1].Interface().([]any), func(item any) bool {
			e, ok := item.(nd.Expr)
			return ok && e.DType() == nd.Bool
		})
	case "Repeat":
		_, ok := args[0].Interface().(nd.Expr)
		return ok
	}
	return false
}

// call returns the expressions that a function gives for drawn arguments.
func (w wildArguments) call(name string, function reflect.Value) []nd.Expr {
	args := make([]reflect.Value, function.Type().NumIn())
	for i := range args {
		args[i] = w.draw(function.Type().In(i))
	}
	if waits(name, args) {
		return nil
	}
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	result := call(args)[0].Interface()
	if one, ok := result.(nd.Expr); ok {
		return []nd.Expr{one}
	}
	return result.([]nd.Expr)
}

func TestWildArgumentsGiveASoundShapeOrAnError(t *testing.T) {
	functions := []any{
		nd.Zeros, nd.Full, nd.FullLike, nd.Arange, nd.Linspace, nd.LinspaceOpen, nd.Eye, nd.Tri, nd.Meshgrid, nd.Concatenate, nd.Stack,
	}
	methods := []string{
		"Slice", "Reshape", "Ravel", "Flatten", "Copy", "T", "Transpose", "MatrixTranspose", "SwapAxes", "MoveAxes", "Squeeze",
		"ExpandDims", "Flip", "BroadcastTo", "Diagonal", "SlidingWindowView", "Unstack", "Tile", "Repeat", "Roll", "Pad", "Tril", "Diag",
		"Sum", "SumAs", "Any", "CountNonzero", "Max", "PTP", "ArgMin", "Mean", "StdDDOF", "LogSumExp", "VectorNorm", "KeepDims",
		"NanSum", "NanMean", "NanVarDDOF", "NanMax", "NanArgMax",
		"Take", "TakeAlongAxis", "PlusAt", "CumSumAs", "CumProdInitial", "NanCumSum",
		"Sort", "ArgSort", "TopK", "SearchSorted", "Median", "NanMedian", "Quantile",
	}
	failed := nd.Zeros(nd.Bool, -1)
	w := wildArguments{rand.New(rand.NewPCG(1, 2)), []nd.Expr{
		counting(t, 2, 3).Expr, counting(t, 3).Expr, nd.Scalar(1), {}, failed, nd.Ones(nd.Complex64, 0, 2), nd.Ones(nd.Float16),
		nd.Ones(nd.Bool, 1<<56), nd.Ones(nd.Uint8, 1<<28, 1<<28), nd.Ones(nd.Int8, slices.Repeat([]int{1}, layout.MaxAxes)...),
	}}
	seeds := len(w.exprs)
	for range 30_000 {
		receiver, name := oneOf(w, w.exprs...), oneOf(w, methods...)
		function := reflect.ValueOf(receiver).MethodByName(name)
		if w.IntN(4) == 0 {
			function, receiver, name = reflect.ValueOf(oneOf(w, functions...)), nd.Scalar(0), "a function"
		}
		for _, e := range w.call(name, function) {
			if receiver.Err() != nil {
				require.Equal(t, receiver.Err(), e.Err(), "%s keeps the first error", name)
			} else if e.Err() == nil {
				require.NoError(t, layout.Check(e.Shape()), name)
				require.True(t, e.DType().Valid(), name)
				w.exprs = append(w.exprs[:min(len(w.exprs), seeds+w.IntN(30))], e)
			}
		}
	}
}
