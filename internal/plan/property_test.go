package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/bridge"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/plan"
	nd "github.com/gonda/gonda/ndarray"
)

// On a tiny device small arrays get the schedules of large ones, and on a middling one their rows are split.
var targets = map[string]codegen.Target{
	"tiny":   {Threads: 64},
	"medium": {Threads: 4096},
	"H100":   {Threads: 132 * 2048},
	"serial": {Threads: 64, Serial: true},
}

func forEachTarget(t *testing.T, test func(t *testing.T, seed uint64)) {
	cases := 4
	if os.Getenv("GONDA_TEST_LONG") != "" {
		cases = 40
	}
	if count, err := strconv.Atoi(os.Getenv("GONDA_TEST_CASES")); err == nil {
		cases = count
	}
	for name, target := range targets {
		restore := plan.ForceTarget(target)
		t.Run(name, func(t *testing.T) {
			for i := range cases {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					t.Parallel()
					test(t, uint64(i*1000+len(name)*100+int(name[0])))
				})
			}
		})
		restore()
	}
}

// A value is one expression three ways: fused, evaluated step by step (floats), and in Go (integers).
type value struct {
	fused, stepwise nd.Expr
	want            tensor
}

type generator struct {
	*rand.Rand
	scope nd.Scope
	dtype nd.DType
	made  []value
	log   strings.Builder
}

func newGenerator(t *testing.T, seed uint64, dtypes ...nd.DType) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.dtype = pick(g, dtypes...)
	t.Cleanup(g.scope.Free)
	return g
}

func nodeOf(e nd.Expr) *plan.Node { return bridge.Node(e) }
func exprOf(n *plan.Node) nd.Expr { return bridge.Expr(n).(nd.Expr) }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) shape() []int {
	for {
		shape := make([]int, 1+g.IntN(3))
		for axis := range shape {
			shape[axis] = pick(g, 1, 2, 3, 4, 7, 16, 17, 32, 48, 65, 128, 131, 400, 1024, 2051, 20000)
		}
		if size := layout.Size(shape); size <= 60000 && (size > 300 || g.IntN(8) == 0) {
			return shape
		}
	}
}

func (g *generator) wrap(x int64) int64 {
	shift := 64 - 8*g.dtype.Size()
	return x << shift >> shift
}

// step applies f to some values. want is the result's reference, of which floats use only the shape.
func (g *generator) step(name string, want tensor, f func(x ...nd.Expr) nd.Expr, args ...value) value {
	var fused, stepwise []nd.Expr
	for _, arg := range args {
		fused, stepwise = append(fused, arg.fused), append(stepwise, arg.stepwise)
	}
	v := value{fused: f(fused...), want: want}
	if g.dtype.IsInexact() {
		v.stepwise = g.scope.Eval(f(stepwise...)).Expr
	}
	fmt.Fprintf(&g.log, "%s -> %v\n", name, want.shape)
	g.made = append(g.made, v)
	return v
}

// array returns new data of a shape, as a view that may be transposed, stepped, reversed or unaligned.
func (g *generator) array(shape []int) value {
	stored, keys, order := make([]int, len(shape)), make([]any, len(shape)), g.Perm(len(shape))
	if g.IntN(3) > 0 {
		slices.Sort(order)
	}
	for axis, extent := range shape {
		stored[order[axis]], keys[axis] = extent, nd.All
		switch g.IntN(12) {
		case 0:
			stored[order[axis]], keys[axis] = extent+1, nd.From(1)
		case 1:
			stored[order[axis]], keys[axis] = extent/16*16+16, nd.To(extent)
		case 2:
			stored[order[axis]], keys[axis] = 2*extent, nd.All.Step(2)
		case 3:
			keys[axis] = nd.All.Step(-1)
		}
	}
	want := build(shape, func([]int) int64 { return g.Int64N(200) - 100 })
	view := g.scope.Eval(nd.Zeros(g.dtype, stored...)).Transpose(order...).Slice(keys...)
	source := g.scope.Own(nd.FromSlice(want.data, shape...)).Expr
	if g.dtype.IsInexact() {
		source = source.Div(37)
	}
	g.scope.Assign(view, source)
	fmt.Fprintf(&g.log, "%v array %v, stored as %v in order %v, sliced by %v\n", g.dtype, shape, stored, order, keys)
	g.made = append(g.made, value{view, view, want})
	return g.made[len(g.made)-1]
}

// partner returns an earlier value, or a new one, that broadcasts to x's shape.
func (g *generator) partner(x value) value {
	if other := pick(g, g.made...); g.IntN(3) > 0 {
		if shape, err := layout.Broadcast(x.want.shape, other.want.shape); err == nil && layout.Size(shape) <= 200000 {
			return other
		}
	}
	shape := slices.Clone(x.want.shape)
	if len(shape) == 0 {
		return x
	}
	if g.IntN(2) == 0 {
		shape[g.IntN(len(shape))] = 1
	}
	return g.array(shape)
}

func (g *generator) binary(x, y value) value {
	type op struct {
		name string
		f    func(nd.Expr, any) nd.Expr
		want func(a, b int64) int64
	}
	ops := []op{
		{"add", nd.Expr.Add, func(a, b int64) int64 { return a + b }},
		{"sub", nd.Expr.Sub, func(a, b int64) int64 { return a - b }},
		{"mul", nd.Expr.Mul, func(a, b int64) int64 { return a * b }},
		{"maximum", nd.Expr.Maximum, func(a, b int64) int64 { return max(a, b) }},
	}
	if g.dtype.IsInexact() {
		unused := ops[0].want
		ops = append(ops, op{"div", nd.Expr.Div, unused},
			op{"mul-add", func(a nd.Expr, b any) nd.Expr { return a.Mul(b).Add(0.1) }, unused},
			op{"tanh-sub", func(a nd.Expr, b any) nd.Expr { return a.Tanh().Sub(b) }, unused})
	}
	o := pick(g, ops...)
	shape, _ := layout.Broadcast(x.want.shape, y.want.shape)
	want := build(shape, func(at []int) int64 { return g.wrap(o.want(x.want.at(at), y.want.at(at))) })
	return g.step(o.name, want, func(e ...nd.Expr) nd.Expr { return o.f(e[0], e[1]) }, x, y)
}

// reduce keeps the axes. Floats get only the reductions that do not round.
func (g *generator) reduce(x value) value {
	axes := g.Perm(len(x.want.shape))[:1+g.IntN(len(x.want.shape))]
	if g.IntN(2) == 0 {
		axes = axes[:1]
	}
	slices.Sort(axes)
	name, fold := "max", slices.Max[[]int64]
	f := func(e ...nd.Expr) nd.Expr { return e[0].Max(axes...).KeepDims() }
	switch choice := g.IntN(4); {
	case choice == 0:
		name, fold = "argmin", func(lane []int64) int64 { return g.wrap(int64(slices.Index(lane, slices.Min(lane)))) }
		f = func(e ...nd.Expr) nd.Expr { return e[0].ArgMin(axes...).KeepDims().AsType(g.dtype) }
	case choice > 1 && !g.dtype.IsInexact():
		name, fold = "sum", func(lane []int64) (sum int64) {
			for _, term := range lane {
				sum += term
			}
			return g.wrap(sum)
		}
		f = func(e ...nd.Expr) nd.Expr { return e[0].SumAs(g.dtype, axes...).KeepDims() }
	}
	return g.step(fmt.Sprint(name, axes), x.want.lanes(axes, fold), f, x)
}

func (g *generator) move(x value) value {
	shape := slices.Clone(x.want.shape)
	a, b := g.IntN(len(shape)), g.IntN(len(shape))
	extent := shape[a]
	step := func(name string, want tensor, f func(nd.Expr) nd.Expr) value {
		return g.step(fmt.Sprint(name, " ", a, b), want, func(e ...nd.Expr) nd.Expr { return f(e[0]) }, x)
	}
	switch g.IntN(6) {
	case 0:
		shape[a], shape[b] = shape[b], shape[a]
		return step("swap", x.want.moved(shape, func(at []int) { at[a], at[b] = at[b], at[a] }),
			func(e nd.Expr) nd.Expr { return e.SwapAxes(a, b) })
	case 1:
		return step("flip", x.want.moved(shape, func(at []int) { at[a] = extent - 1 - at[a] }),
			func(e nd.Expr) nd.Expr { return e.Flip(a) })
	case 2:
		start, stride := g.IntN(min(extent, 3)), 1+g.IntN(2)
		shape[a] = codegen.CeilDiv(extent-start, stride)
		keys := append(slices.Repeat([]any{nd.All}, a), nd.From(start).Step(stride))
		return step("slice", x.want.moved(shape, func(at []int) { at[a] = start + at[a]*stride }),
			func(e nd.Expr) nd.Expr { return e.Slice(keys...) })
	case 3:
		shift := g.IntN(extent)
		return step("roll", x.want.moved(shape, func(at []int) { at[a] = (at[a] + extent - shift) % extent }),
			func(e nd.Expr) nd.Expr { return e.Roll(shift, a) })
	case 4:
		if len(x.want.data) < 50000 {
			shape[a] *= 2
			y := g.binary(x, x)
			want := build(shape, func(at []int) int64 { return [...]tensor{x.want, y.want}[at[a]/extent].at(at) })
			return g.step(fmt.Sprint("concatenate ", a), want, func(e ...nd.Expr) nd.Expr { return nd.Concatenate(a, e[0], e[1]) }, x, y)
		}
	}
	factor := pick(g, 1, 2, 3, 4, 16, extent)
	if shape = []int{factor, len(x.want.data) / factor}; len(x.want.data)%factor != 0 {
		shape = []int{len(x.want.data)}
	} else if g.IntN(2) == 0 {
		slices.Reverse(shape)
	}
	return step("reshape", tensor{shape, x.want.data}, func(e nd.Expr) nd.Expr { return e.Reshape(shape...) })
}

func (g *generator) cumulate(x value) value {
	axis := g.IntN(len(x.want.shape))
	want := tensor{x.want.shape, slices.Clone(x.want.data)}
	stride := layout.Contiguous(want.shape).Strides[axis]
	for i := range want.data {
		if i/stride%want.shape[axis] > 0 {
			want.data[i] = g.wrap(want.data[i] + want.data[i-stride])
		}
	}
	return g.step(fmt.Sprint("cumsum ", axis), want, func(e ...nd.Expr) nd.Expr { return cumsum(e[0], axis) }, x)
}

// cumsum keeps the dtype.
func cumsum(x nd.Expr, axis int) nd.Expr {
	return exprOf(plan.Scan(codegen.Sum.Func(x.DType(), nd.Int32), x.Shape(), axis, nodeOf(x)))
}

// bin adds each of x's elements to the element of base that the first one's value picks.
func (g *generator) bin(x, base value) value {
	bins := len(base.want.data)
	want := tensor{[]int{bins}, slices.Clone(base.want.data)}
	for _, element := range x.want.data {
		if at := (int(element)%bins + bins) % bins; element != 7 {
			want.data[at] = g.wrap(want.data[at] + element)
		}
	}
	return g.step("bin", want, func(e ...nd.Expr) nd.Expr {
		return exprOf(plan.Scatter(plan.Scattering{
			How: codegen.Accumulate, Shape: want.shape, Base: nodeOf(e[1].Ravel()), Domain: x.want.shape,
			Value: nodeOf(e[0]), Where: nodeOf(e[0].NotEqual(7)),
			Indices: []*plan.Node{plan.Checked(nodeOf(e[0].AsType(nd.Int64).Remainder(bins)), bins)},
		}))
	}, x, base)
}

func (g *generator) grow(x value, steps int) value {
	for range steps {
		switch choice := g.IntN(11); {
		case choice == 0:
			x = g.binary(x, g.reduce(x))
		case choice <= 2:
			x = g.reduce(x)
		case choice <= 4:
			x = g.move(x)
		case choice <= 6 && g.dtype.IsInteger():
			x = g.cumulate(x)
		case choice == 7 && g.dtype.IsInteger():
			x = g.bin(x, pick(g, g.array([]int{1 + g.IntN(20)}), pick(g, g.made...)))
		default:
			x = g.binary(x, g.partner(x))
		}
	}
	return x
}

func (g *generator) requireEqual(t *testing.T, want tensor, got nd.Expr, plan any) {
	t.Helper()
	data, err := nd.ToSlice[int64](got)
	require.NoError(t, err)
	require.Equal(t, want.shape, got.Shape())
	for i := range data {
		if data[i] != want.data[i] {
			require.Equal(t, want.data[i], data[i], "element %d of\n%s%v", i, &g.log, plan)
		}
	}
}

func TestIntegerExpressionsMatchPlainGo(t *testing.T) {
	forEachTarget(t, func(t *testing.T, seed uint64) {
		g := newGenerator(t, seed, nd.Int8, nd.Int16, nd.Int32, nd.Int64)
		input := g.array(g.shape())
		x := g.grow(input, 1+g.IntN(6))
		other := pick(g, g.made...)
		var first, second *nd.Array
		results := []nd.Result{x.fused.Into(&first), other.fused.Into(&second)}[:1+g.IntN(2)]
		// Where it can be, the result is also written over the array that it came from.
		shape, _ := layout.Broadcast(input.want.shape, x.want.shape)
		inPlace := slices.Equal(shape, input.want.shape) && g.IntN(2) == 0
		if inPlace {
			results = append(slices.Clip(results), x.fused.Into(input.fused))
		}
		explained, err := nd.Explain(results...)
		require.NoError(t, err)
		g.scope.Run(results...)
		require.NoError(t, g.scope.Err())

		g.requireEqual(t, x.want, first.Expr, explained)
		if second != nil {
			g.requireEqual(t, other.want, second.Expr, explained)
		}
		if inPlace {
			g.requireEqual(t, x.want.moved(shape, func([]int) {}), input.fused, explained)
		}
	})
}

// A lone step on extents drawn freely reaches the schedules for short, odd lines, which long expressions rarely get.
func TestLoneStepsMatchPlainGo(t *testing.T) {
	forEachTarget(t, func(t *testing.T, seed uint64) {
		g := newGenerator(t, seed, nd.Int8, nd.Int16, nd.Int32, nd.Int64)
		shape := g.freeShape(2+g.IntN(3), 100000)
		combine := func(x value) value { return g.binary(x, g.array(shape)) }
		x := pick(g, g.cumulate, g.reduce, combine)(g.array(shape))
		g.requireEqual(t, x.want, x.fused, must(x.fused.Explain()))
	})
}

func TestAssignmentsMatchPlainGo(t *testing.T) {
	forEachTarget(t, func(t *testing.T, seed uint64) {
		g := newGenerator(t, seed, nd.Int16, nd.Int32)
		input := g.array(g.shape())
		x := g.grow(input, 1+g.IntN(3))
		for shape, _ := layout.Broadcast(input.want.shape, x.want.shape); !slices.Equal(shape, input.want.shape); {
			x = g.grow(input, 1+g.IntN(3))
			shape, _ = layout.Broadcast(input.want.shape, x.want.shape)
		}
		explained, err := nd.Explain(x.fused.Into(input.fused))
		require.NoError(t, err)
		require.NoError(t, input.fused.Assign(x.fused))
		g.requireEqual(t, x.want.moved(input.want.shape, func([]int) {}), input.fused, explained)
	})
}

func TestFusedFloatsHaveTheBitsOfStepByStep(t *testing.T) {
	forEachTarget(t, func(t *testing.T, seed uint64) {
		g := newGenerator(t, seed, nd.Float16, nd.Float32, nd.Float64)
		x := g.grow(g.array(g.shape()), 2+g.IntN(3))
		require.NoError(t, g.scope.Err())
		fused, err := nd.ToSlice[float64](g.scope.Eval(x.fused))
		require.NoError(t, err)
		stepwise, err := nd.ToSlice[float64](x.stepwise)
		require.NoError(t, err)
		for i, want := range stepwise {
			// A reduction may meet the two zeros in either order.
			if fused[i] != want && (!math.IsNaN(want) || !math.IsNaN(fused[i])) {
				require.Equal(t, want, fused[i], "element %d of\n%s", i, &g.log)
			}
		}
	})
}
