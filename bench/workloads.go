package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

type (
	expr   = ndarray.Expr
	shapes [][]int
	// A call is what is timed. If its result is an array, the caller frees it.
	call func() (result any, err error)
	// A preparation does what is not timed, and leaves its errors in the scope.
	preparation func(s *ndarray.Scope, x []expr) call
)

type workload struct {
	// name is "group/workload".
	name   string
	dtype  ndarray.DType
	shapes shapes
	// batch is the number of calls in a batch, where the peer's script fixes it.
	batch   int
	prepare preparation
}

const (
	f16 = ndarray.Float16
	f32 = ndarray.Float32
	f64 = ndarray.Float64
)

var (
	vector = []int{1 << 27}
	matrix = []int{8192, 16384}

	squaredSumKernel = elementwise.New("T x, T y", "T z", "z = x*x + y*y", "squared_sum")
	l2Kernel         = reduction.New("T x", "T y", "x*x", "a + b", "y = sqrt(a)", "0", "l2")
	dotKernel        = reduction.New("T x, T y", "T z", "x*y", "a + b", "z = a", "0", "dot")
)

var workloads = slices.Concat(coreWorkloads, indexWorkloads, linalgWorkloads, loopWorkloads)

// coreWorkloads follows workloads.py and, from the kernel group on, cupy_only.py.
var coreWorkloads = []workload{
	{"single/add", f32, shapes{vector, vector}, 0, eval(add)},
	{"single/add_f16", f16, shapes{vector, vector}, 0, eval(add)},
	{"single/add_u8", ndarray.Uint8, shapes{{1 << 29}, {1 << 29}}, 0, eval(add)},
	{"single/add_offset", f32, shapes{vector, vector}, 0, eval(addOffset)},
	{"single/add_row", f32, shapes{matrix, {16384}}, 0, eval(add)},
	{"single/add_transposed", f32, shapes{{8192, 8192}, {8192, 8192}}, 0, eval(func(x []expr) expr { return x[0].Add(x[1].T()) })},
	{"single/exp", f32, shapes{vector}, 0, eval(func(x []expr) expr { return x[0].Exp() })},
	{"single/sum", f32, shapes{vector}, 0, eval(sum())},
	{"single/sum_rows", f32, shapes{matrix}, 0, eval(sum(1))},
	{"single/sum_cols", f32, shapes{matrix}, 0, eval(sum(0))},
	{"single/sum_short_rows", f32, shapes{{1 << 25, 3}}, 0, eval(sum(1))},
	{"single/sum_few_cols", f32, shapes{{1 << 25, 3}}, 0, eval(sum(0))},
	{"single/sum_middle", f32, shapes{{512, 500, 500}}, 0, eval(sum(1))},
	{"single/argmax_rows", f32, shapes{matrix}, 0, eval(func(x []expr) expr { return x[0].ArgMax(1) })},
	{"single/var", f32, shapes{vector}, 0, eval(func(x []expr) expr { return x[0].Var() })},
	{"single/cumsum", f32, shapes{vector}, 0, eval(func(x []expr) expr { return x[0].CumSum(0) })},

	{"library/sort", f32, shapes{{1 << 26}}, 0, eval(func(x []expr) expr { return x[0].Sort(0) })},
	{"library/matmul_f32", f32, shapes{{4096, 4096}, {4096, 4096}}, 0, eval(matmul)},
	{"library/matmul_f64", f64, shapes{{4096, 4096}, {4096, 4096}}, 0, eval(matmul)},

	{"program/squared_sum", f32, shapes{vector, vector}, 0, eval(squaredSum)},
	{"program/squared_error", f32, shapes{vector, vector}, 0, eval(squaredError)},
	{"program/black_scholes", f32, shapes{{1 << 26}, {1 << 26}, {1 << 26}}, 0, eval(blackScholes)},
	{"program/haversine", f64, shapes{{1 << 26}, {1 << 26}}, 0, eval(haversine)},
	{"program/softmax", f32, shapes{{32768, 4096}}, 0, eval(softmax)},
	{"program/layernorm", f32, shapes{{131072, 1000}}, 0, eval(standardize(1))},
	{"program/standardize_cols", f32, shapes{{1 << 21, 50}}, 0, eval(standardize(0))},
	{"program/stencil", f64, shapes{{8192, 8192}}, 0, eval(stencil)},
	{"program/nearest_centroid", f32, shapes{{1 << 20, 16}, {64, 16}}, 0, eval(nearestCentroid)},
	{"program/nbody", f32, shapes{{16384, 3}}, 0, eval(nbody)},

	{"small/add_1k", f32, shapes{{1024}, {1024}}, 0, eval(add)},
	{"small/sum_1k", f32, shapes{{1024}}, 0, eval(sum())},
	{"small/matmul_32", f32, shapes{{32, 32}, {32, 32}}, 0, eval(matmul)},
	{"small/black_scholes_10k", f32, shapes{{10000}, {10000}, {10000}}, 0, eval(blackScholes)},
	{"small/softmax_64x100", f32, shapes{{64, 100}}, 0, eval(softmax)},

	{"kernel/elementwise", f32, shapes{matrix, matrix}, 20, eval(mapSquaredSum)},
	{"kernel/elementwise_f16", f16, shapes{matrix, matrix}, 20, eval(mapSquaredSum)},
	{"kernel/elementwise_1k", f32, shapes{{1024}}, 1000, eval(func(x []expr) expr { return ndarray.Map(squaredSumKernel, x[0], x[0]) })},
	{"kernel/l2_all", f32, shapes{matrix}, 20, eval(l2())},
	{"kernel/l2_rows", f32, shapes{matrix}, 20, eval(l2(1))},
	{"kernel/l2_cols", f32, shapes{matrix}, 20, eval(l2(0))},
	{"kernel/dot_all", f32, shapes{matrix, matrix}, 2, eval(dot())},
	{"kernel/dot_rows", f32, shapes{matrix, matrix}, 20, eval(dot(1))},

	{"host/upload_512MiB", f32, shapes{matrix}, 1, upload},
	{"host/download_512MiB", f32, shapes{matrix}, 1, download},
	{"host/read_sum_1k", f32, shapes{{1024}}, 1000, readSum},
	{"host/compile_new_kernel", f32, shapes{{1024}}, 2, eval(newKernel)},
	{"host/load_npy_4GiB", f32, shapes{{65536, 16384}}, 1, loadNpy},
}

// eval builds the expression anew in each call, and runs it into a new array.
func eval(build func(x []expr) expr) preparation {
	return func(_ *ndarray.Scope, x []expr) call {
		return func() (any, error) { return build(x).Eval() }
	}
}

// evalAll is eval for several results of one run. It returns the first, and frees the others.
func evalAll(build func(x []expr) []expr) preparation {
	return scoped(func(s *ndarray.Scope, x []expr) *ndarray.Array {
		built := build(x)
		arrays, results := make([]*ndarray.Array, len(built)), make([]ndarray.Result, len(built))
		for i, e := range built {
			results[i] = e.Into(&arrays[i])
		}
		s.Run(results...)
		return arrays[0]
	})
}

// derived prepares a workload on inputs that are computed once from the uniform ones.
func derived(derive func(x []expr) []expr, prepare preparation) preparation {
	return func(s *ndarray.Scope, x []expr) call {
		var inputs []expr
		for _, e := range derive(x) {
			inputs = append(inputs, s.Eval(e).Expr)
		}
		return prepare(s, inputs)
	}
}

func mapSquaredSum(x []expr) expr { return ndarray.Map(squaredSumKernel, x[0], x[1]) }

func l2(axes ...int) func(x []expr) expr {
	return func(x []expr) expr { return ndarray.Reduce(l2Kernel, axes, x[0]) }
}

func dot(axes ...int) func(x []expr) expr {
	return func(x []expr) expr { return ndarray.Reduce(dotKernel, axes, x[0], x[1]) }
}

// newKernel's name is random, so that no cache has seen its source, in this process or another.
func newKernel(x []expr) expr {
	return ndarray.Map(elementwise.New("T x", "T z", "z = x*x + 1", fmt.Sprint("fresh_", rand.Uint64())), x[0])
}

func upload(s *ndarray.Scope, x []expr) call {
	var host []float32
	s.Run(x[0].Into(&host))
	return func() (any, error) { return ndarray.FromSlice(host, x[0].Shape()...) }
}

func download(_ *ndarray.Scope, x []expr) call {
	host := make([]float32, x[0].Size())
	return func() (any, error) { return host, ndarray.Run(x[0].Into(host)) }
}

func readSum(_ *ndarray.Scope, x []expr) call {
	return func() (any, error) { return ndarray.Item[float32](x[0].Sum()) }
}
