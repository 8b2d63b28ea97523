package ndarray_test

import (
	"fmt"

	"github.com/gonda/gonda/ndarray"
)

func ExampleExpr_Where() {
	x, _ := ndarray.FromSlice([]float32{-2, 0, 9})
	defer x.Free()

	fmt.Println(ndarray.ToSlice[float32](x.Greater(0).Where(x.Sqrt(), x.Div(10))))
	// Output: [-0.2 0 3] <nil>
}

// A Go number takes the dtype of the array it meets, unless it is of a higher kind.
func ExampleExpr_Add() {
	x, _ := ndarray.FromSlice([]uint8{1, 2, 3})
	defer x.Free()

	fmt.Println(x.Add(1).DType(), x.Add(0.5).DType())
	fmt.Println(x.Add(300).Err())
	// Output:
	// uint8 float64
	// add: the scalar 300 is out of range for uint8
}

func ExampleExpr_IsClose() {
	x, _ := ndarray.FromSlice([]float64{1, 1.001, 1.1})
	defer x.Free()

	fmt.Println(ndarray.ToSlice[bool](x.IsClose(1, ndarray.RTol(0.01))))
	// Output: [true true false] <nil>
}
