package main

import (
	"slices"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/fft"
	"github.com/gonda/gonda/ndarray/linalg"
)

var smallSquare, largeSquare = []int{64, 64}, []int{4096, 4096}

// linalgWorkloads follows linalg.py.
var linalgWorkloads = slices.Concat(
	both("batched_matmul", f32, shapes{{1024, 16, 16}, {1024, 16, 16}}, shapes{{64, 512, 512}, {64, 512, 512}}, eval(matmul)),
	both("solve", f64, shapes{smallSquare, {64}}, shapes{largeSquare, {4096}}, derived(positiveDefinite, eval(solve))),
	both("cholesky", f64, shapes{smallSquare}, shapes{largeSquare}, derived(positiveDefinite, eval(cholesky))),
	both("svd", f64, shapes{smallSquare}, shapes{{1024, 1024}}, evalAll(svd)),
	both("eigh", f64, shapes{smallSquare}, shapes{{2048, 2048}}, derived(positiveDefinite, evalAll(eigh))),
	both("fft", f32, shapes{{1024}, {1024}}, shapes{{1 << 24}, {1 << 24}}, transform(fft.FFT)),
	both("fft2", f32, shapes{smallSquare, smallSquare}, shapes{largeSquare, largeSquare}, transform(fft.FFT2)),
)

func both(name string, d ndarray.DType, small, large shapes, prepare preparation) []workload {
	return []workload{{"linalg/" + name + "_small", d, small, 0, prepare}, {"linalg/" + name + "_large", d, large, 0, prepare}}
}

func positiveDefinite(x []expr) []expr {
	n := x[0].Shape()[0]
	return append([]expr{x[0].Add(x[0].T()).Add(ndarray.Identity(f64, n).Mul(n))}, x[1:]...)
}

func solve(x []expr) expr { return linalg.Solve(x[0], x[1]) }

func cholesky(x []expr) expr { return linalg.Cholesky(x[0]) }

func svd(x []expr) []expr {
	u, s, vh := linalg.SVD(x[0])
	return []expr{s, u, vh}
}

func eigh(x []expr) []expr {
	values, vectors := linalg.Eigh(x[0])
	return []expr{values, vectors}
}

// transform takes its two inputs as the real and the imaginary parts of one.
func transform(f func(x any, options ...fft.Option) expr) preparation {
	return derived(
		func(x []expr) []expr { return []expr{x[0].Add(x[1].Mul(1i))} },
		eval(func(x []expr) expr { return f(x[0]) }),
	)
}
