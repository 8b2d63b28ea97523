// Quickstart runs an elementwise kernel, a reduction kernel and a matrix product, and checks each
// against gonum. It uses the GPU if there is one, and the CPU if not.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

// Kernels take the same strings as in CuPy. T stands for the dtype of the arguments.
var (
	squaredSum = elementwise.New("T x, T y", "T z", "z = x*x + y*y", "squared_sum")
	l2Norm     = reduction.New("T x", "T y", "x*x", "a + b", "y = sqrt(a)", "0", "l2_norm")
)

const (
	rows, columns, outputs = 16384, 512, 128
	// The device computes in float32, and gonum in float64.
	tolerance = 1e-5
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	device, err := cuda.DefaultDevice()
	if err != nil {
		return err
	}
	fmt.Println("device:", device)
	fmt.Printf("x and y are %d x %d, w is %d x %d, all float32\n\n", rows, columns, columns, outputs)

	random := rand.New(rand.NewPCG(1, 2))
	hostX, hostY, hostW := uniform(random, rows, columns), uniform(random, rows, columns), uniform(random, columns, outputs)

	// A scope frees its arrays together, and keeps the first error.
	s := ndarray.NewScope()
	defer s.Free()
	x := s.Eval(s.Own(ndarray.FromMatrix(hostX)).AsType(ndarray.Float32))
	y := s.Eval(s.Own(ndarray.FromMatrix(hostY)).AsType(ndarray.Float32))
	w := s.Eval(s.Own(ndarray.FromMatrix(hostW)).AsType(ndarray.Float32))
	if err := s.Err(); err != nil {
		return err
	}

	// Operations build expressions. Nothing runs until Eval.
	squares := ndarray.Map(squaredSum, x, y)
	norms := ndarray.Reduce(l2Norm, []int{1}, x)
	product := x.Matmul(w)

	fmt.Printf("%-22s %9s %12s %12s %12s\n", "", "error", "first run", "next run", "gonum")
	return errors.Join(
		check(device, "squared_sum(x, y)", squares, func() []float64 {
			var xx, yy mat.Dense
			xx.MulElem(hostX, hostX)
			yy.MulElem(hostY, hostY)
			xx.Add(&xx, &yy)
			return xx.RawMatrix().Data
		}),
		check(device, "l2_norm(x, axis 1)", norms, func() (want []float64) {
			for i := range rows {
				want = append(want, floats.Norm(hostX.RawRowView(i), 2))
			}
			return want
		}),
		check(device, "x @ w", product, func() []float64 {
			var want mat.Dense
			want.Mul(hostX, hostW)
			return want.RawMatrix().Data
		}),
	)
}

// check times an expression, and compares its result with gonum's.
func check(device *cuda.Device, name string, e ndarray.Expr, gonum func() []float64) error {
	// The first run compiles the kernel, or loads it from the cache on disk.
	var times [2]time.Duration
	for i := range times {
		start := time.Now()
		result, err := e.Eval()
		if err == nil {
			err = device.Synchronize() // Eval only queues the work
		}
		times[i] = time.Since(start)
		result.Free()
		if err != nil {
			return err
		}
	}
	got, err := ndarray.ToSlice[float64](e)
	if err != nil {
		return err
	}

	start := time.Now()
	want := gonum()
	gonumTime := time.Since(start)

	relative := floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1))
	fmt.Printf("%-22s %9.1e %9.3f ms %9.3f ms %9.3f ms\n", name, relative,
		1e3*times[0].Seconds(), 1e3*times[1].Seconds(), 1e3*gonumTime.Seconds())
	if relative > tolerance || floats.HasNaN(got) {
		return fmt.Errorf("%s differs from gonum's result", name)
	}
	return nil
}

func uniform(random *rand.Rand, m, n int) *mat.Dense {
	data := make([]float64, m*n)
	for i := range data {
		data[i] = random.Float64()
	}
	return mat.NewDense(m, n, data)
}
