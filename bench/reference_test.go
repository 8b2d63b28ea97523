package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// grid is an array on the host, with all axes but the last merged into its rows.
type grid = *mat.Dense

// A reference returns the elements of a workload's result in C order.
type reference func(x []grid) []float64

var (
	wantAdd        = each(func(v []float64) float64 { return v[0] + v[1] })
	wantSquaredSum = each(func(v []float64) float64 { return v[0]*v[0] + v[1]*v[1] })
)

var coreReferences = map[string]reference{
	"single/add":            wantAdd,
	"single/add_f16":        wantAdd,
	"single/add_u8":         wantAdd,
	"single/add_offset":     wantAddOffset,
	"single/add_row":        wantAdd,
	"single/add_transposed": func(x []grid) []float64 { return wantAdd([]grid{x[0], mat.DenseCopyOf(x[1].T())}) },
	"single/exp":            each(func(v []float64) float64 { return math.Exp(v[0]) }),
	"single/sum":            whole(floats.Sum),
	"single/sum_rows":       byRow(floats.Sum),
	"single/sum_cols":       byColumn(floats.Sum),
	"single/sum_short_rows": byRow(floats.Sum),
	"single/sum_few_cols":   byColumn(floats.Sum),
	"single/sum_middle":     wantSumMiddle,
	"single/argmax_rows":    byRow(func(row []float64) float64 { return float64(floats.MaxIdx(row)) }),
	"single/var":            whole(func(v []float64) float64 { return stat.PopVariance(v, nil) }),
	"single/cumsum":         func(x []grid) []float64 { return floats.CumSum(flat(x[0]), flat(x[0])) },

	"library/sort":       func(x []grid) []float64 { return slices.Sorted(slices.Values(flat(x[0]))) },
	"library/matmul_f32": wantMatmul,
	"library/matmul_f64": wantMatmul,

	"program/squared_sum":      wantSquaredSum,
	"program/squared_error":    wantSquaredError,
	"program/black_scholes":    each(wantBlackScholes),
	"program/haversine":        each(wantHaversine),
	"program/softmax":          wantSoftmax,
	"program/layernorm":        wantLayernorm,
	"program/standardize_cols": wantStandardizedColumns,
	"program/stencil":          wantStencil,
	"program/nearest_centroid": wantNearestCentroid,
	"program/nbody":            wantNbody,

	"small/add_1k":            wantAdd,
	"small/sum_1k":            whole(floats.Sum),
	"small/matmul_32":         wantMatmul,
	"small/black_scholes_10k": each(wantBlackScholes),
	"small/softmax_64x100":    wantSoftmax,

	"kernel/elementwise":     wantSquaredSum,
	"kernel/elementwise_f16": wantSquaredSum,
	"kernel/elementwise_1k":  each(func(v []float64) float64 { return 2 * v[0] * v[0] }),
	"kernel/l2_all":          whole(norm),
	"kernel/l2_rows":         byRow(norm),
	"kernel/l2_cols":         byColumn(norm),
	"kernel/dot_all":         func(x []grid) []float64 { return []float64{floats.Dot(flat(x[0]), flat(x[1]))} },
	"kernel/dot_rows":        wantDotRows,

	"host/upload_512MiB":      func(x []grid) []float64 { return flat(x[0]) },
	"host/download_512MiB":    func(x []grid) []float64 { return flat(x[0]) },
	"host/read_sum_1k":        whole(floats.Sum),
	"host/compile_new_kernel": each(func(v []float64) float64 { return v[0]*v[0] + 1 }),
	"host/load_npy_4GiB":      func(x []grid) []float64 { return flat(x[0]) },
}

func flat(g grid) []float64 { return g.RawMatrix().Data }

func rows(g grid) [][]float64 { return slices.Collect(slices.Chunk(flat(g), g.RawMatrix().Cols)) }

func norm(v []float64) float64 { return floats.Norm(v, 2) }

// each applies f to the inputs' elements, and repeats an input that is shorter than the first.
func each(f func(v []float64) float64) reference {
	return func(x []grid) (out []float64) {
		for i := range flat(x[0]) {
			var v []float64
			for _, g := range x {
				v = append(v, flat(g)[i%len(flat(g))])
			}
			out = append(out, f(v))
		}
		return out
	}
}

func whole(f func([]float64) float64) reference {
	return func(x []grid) []float64 { return []float64{f(flat(x[0]))} }
}

func byRow(f func([]float64) float64) reference {
	return func(x []grid) (out []float64) {
		for _, row := range rows(x[0]) {
			out = append(out, f(row))
		}
		return out
	}
}

func byColumn(f func([]float64) float64) reference {
	return func(x []grid) []float64 { return byRow(f)([]grid{mat.DenseCopyOf(x[0].T())}) }
}

func wantAddOffset(x []grid) []float64 {
	a, b := flat(x[0]), flat(x[1])
	return floats.AddTo(make([]float64, len(a)-1), a[1:], b[:len(b)-1])
}

// wantSumMiddle takes the last two axes to be equally long.
func wantSumMiddle(x []grid) (out []float64) {
	_, n := x[0].Dims()
	for plane := range slices.Chunk(flat(x[0]), n*n) {
		out = append(out, byColumn(floats.Sum)([]grid{mat.NewDense(n, n, plane)})...)
	}
	return out
}

func wantMatmul(x []grid) []float64 {
	var product mat.Dense
	product.Mul(x[0], x[1])
	return flat(&product)
}

func wantDotRows(x []grid) (out []float64) {
	for i, row := range rows(x[0]) {
		out = append(out, floats.Dot(row, x[1].RawRowView(i)))
	}
	return out
}

func wantSquaredError(x []grid) []float64 {
	distance := floats.Distance(flat(x[0]), flat(x[1]), 2)
	return []float64{distance * distance / float64(len(flat(x[0])))}
}

func wantBlackScholes(v []float64) float64 {
	s, k, t := v[0], v[1], v[2]
	cdf := func(d float64) float64 { return 0.5 * (1 + math.Tanh(0.7978845608*(d+0.044715*d*d*d))) }
	root := 0.3 * math.Sqrt(t)
	d1 := (math.Log(s/k) + 0.065*t) / root
	return s*cdf(d1) - k*math.Exp(-0.02*t)*cdf(d1-root)
}

func wantHaversine(point []float64) float64 {
	u, v := math.Sin((point[0]-0.7)/2), math.Sin((point[1]-1.2)/2)
	return 12742 * math.Asin(math.Sqrt(u*u+0.7648*math.Cos(point[0])*v*v))
}

func wantSoftmax(x []grid) (out []float64) {
	for _, row := range rows(x[0]) {
		total := floats.LogSumExp(row)
		for _, v := range row {
			out = append(out, math.Exp(v-total))
		}
	}
	return out
}

func wantLayernorm(x []grid) (out []float64) {
	for _, row := range rows(x[0]) {
		mean, variance := stat.PopMeanVariance(row, nil)
		for _, v := range row {
			out = append(out, (v-mean)/math.Sqrt(variance+1e-5))
		}
	}
	return out
}

func wantStandardizedColumns(x []grid) []float64 {
	m, n := x[0].Dims()
	transposed := mat.NewDense(n, m, wantLayernorm([]grid{mat.DenseCopyOf(x[0].T())}))
	return flat(mat.DenseCopyOf(transposed.T()))
}

func wantStencil(x []grid) (out []float64) {
	a := rows(x[0])
	for i := 1; i < len(a)-1; i++ {
		for j := 1; j < len(a[i])-1; j++ {
			out = append(out, 0.2*(a[i][j]+a[i][j-1]+a[i][j+1]+a[i+1][j]+a[i-1][j]))
		}
	}
	return out
}

func wantNearestCentroid(x []grid) []float64 {
	return byRow(func(point []float64) float64 {
		distances := byRow(func(centroid []float64) float64 { return floats.Distance(point, centroid, 2) })(x[1:])
		return float64(floats.MinIdx(distances))
	})(x)
}

func wantNbody(x []grid) (out []float64) {
	for _, p := range rows(x[0]) {
		force := make([]float64, len(p))
		for _, q := range rows(x[0]) {
			d := floats.SubTo(make([]float64, len(p)), q, p)
			floats.AddScaled(force, math.Pow(floats.Dot(d, d)+0.01, -1.5), d)
		}
		out = append(out, force...)
	}
	return out
}
