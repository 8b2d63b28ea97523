package main

import (
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/random"
)

const (
	fewBins, manyBins = 16, 1 << 20
	topCount          = 32
	drawSeed          = 1
)

// indexWorkloads follows indexing.py.
var indexWorkloads = []workload{
	{"index/gather_elements", f32, shapes{{1 << 26}, {1 << 24}}, 0, derived(withRowIndices, eval(gather))},
	{"index/gather_rows", f32, shapes{{1 << 21, 64}, {1 << 21}}, 0, derived(withRowIndices, eval(gather))},
	{"index/mask", f32, shapes{{1 << 26}}, 0, eval(func(x []expr) expr { return x[0].Slice(x[0].Greater(1)) })},
	{"index/bincount_few", f32, shapes{{1 << 25}}, 0, bincount(fewBins)},
	{"index/bincount_many", f32, shapes{{1 << 25}}, 0, bincount(manyBins)},
	{"index/argsort_rows", f32, shapes{{16384, 1024}}, 0, eval(func(x []expr) expr { return x[0].ArgSort(1) })},
	{"index/top_k", f32, shapes{{1 << 24}}, 0, evalAll(topK)},
	{"index/top_k_rows", f32, shapes{{2048, 16384}}, 0, evalAll(topK)},
	{"index/normal", f32, shapes{vector}, 0, normal},
}

// positions spreads an input over the integers from 0 up to n.
func positions(u expr, n int) expr { return u.Sub(0.5).Mul(n).AsType(ndarray.Int64).Remainder(n) }

func withRowIndices(x []expr) []expr { return []expr{x[0], positions(x[1], x[0].Shape()[0])} }

func gather(x []expr) expr { return x[0].Slice(x[1]) }

// bincount has no fixed length, so it finds the largest element first, as the peers do.
func bincount(bins int) preparation {
	return derived(
		func(x []expr) []expr { return []expr{positions(x[0], bins)} },
		eval(func(x []expr) expr { return x[0].Bincount() }),
	)
}

func topK(x []expr) []expr {
	values, indices := x[0].TopK(topCount, -1)
	return []expr{indices, values}
}

// normal takes only its shape from the input.
func normal(_ *ndarray.Scope, x []expr) call {
	generator, shape := random.New(drawSeed), x[0].Shape()
	return func() (any, error) { return generator.StandardNormal(f32, shape...).Eval() }
}
