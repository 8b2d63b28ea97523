package ndarray_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/ndarray"
)

func ExampleZeros() {
	x, err := ndarray.Zeros(ndarray.Int64, 2, 3).Eval()
	if err != nil {
		log.Fatal(err)
	}
	defer x.Free()
	if err := x.Slice(ndarray.All, 1).Assign(7); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output:
	// [[0 7 0]
	//  [0 7 0]]
}

func ExampleArange() {
	fmt.Println(ndarray.Arange(ndarray.Int64, 4))
	fmt.Println(ndarray.Arange(ndarray.Int64, 10, 0, -3))
	// Output:
	// [0 1 2 3]
	// [10  7  4  1]
}

func ExampleLinspace() {
	fmt.Println(ndarray.Linspace(ndarray.Float64, 0, 1, 5))
	// Output: [0.   0.25 0.5  0.75 1.  ]
}

func ExampleExpr_Slice() {
	x := ndarray.Arange(ndarray.Int64, 12).Reshape(3, 4)
	fmt.Println(x.Slice(-1, ndarray.Range(0, 4).Step(2)))          // x[-1, 0:4:2]
	fmt.Println(x.Slice(ndarray.From(1), ndarray.NewAxis).Shape()) // x[1:, None]
	// Output:
	// [ 8 10]
	// [2 1 4]
}

func ExampleExpr_SlidingWindowView() {
	prices := ndarray.Arange(ndarray.Float64, 5).Square()
	fmt.Println(prices.SlidingWindowView(2, 0).Mean(-1))
	// Output: [ 0.5  2.5  6.5 12.5]
}

func ExampleExpr_Pad() {
	fmt.Println(ndarray.Ones(ndarray.Int64, 1, 2).Pad(ndarray.PadConstant(0), 1))
	// Output:
	// [[0 0 0 0]
	//  [0 1 1 0]
	//  [0 0 0 0]]
}

func ExampleConcatenate() {
	fmt.Println(ndarray.Concatenate(0, ndarray.Arange(ndarray.Int64, 3), ndarray.Zeros(ndarray.Int64, 2)))
	// Output: [0 1 2 0 0]
}

func ExampleExpr_Sum() {
	x := ndarray.Arange(ndarray.Int64, 6).Reshape(2, 3)
	fmt.Println(x.Sum(), x.Sum(0))
	// Output: 15 [3 5 7]
}

func ExampleExpr_KeepDims() {
	x := ndarray.Arange(ndarray.Float64, 4).Reshape(2, 2)
	fmt.Println(x.Div(x.Sum(1).KeepDims()))
	// Output:
	// [[0.  1. ]
	//  [0.4 0.6]]
}

func ExampleAllClose() {
	x := ndarray.Arange(ndarray.Float64, 10)
	fmt.Println(ndarray.AllClose(x.Sqrt().Square(), x))
	// Output: true <nil>
}

func ExampleFromMatrix() {
	x, err := ndarray.FromMatrix(mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	if err != nil {
		log.Fatal(err)
	}
	defer x.Free()
	doubled, err := ndarray.ToDense(x.Mul(2))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doubled.RawRowView(1))
	// Output: [6 8]
}
