package ndarray_test

import (
	"fmt"

	"github.com/gonda/gonda/ndarray"
)

func ExampleEinsum() {
	x := ndarray.Arange(ndarray.Int32, 6).Reshape(2, 3)
	fmt.Println(ndarray.ToSlice[int32](ndarray.Einsum("ij,kj->ik", x, x)))
	fmt.Println(ndarray.Item[int32](ndarray.Einsum("ij,ij", x, x)))
	// Output:
	// [5 14 14 50] <nil>
	// 55 <nil>
}

func ExampleExpr_TensorDot() {
	images, filters := ndarray.Ones(ndarray.Float32, 10, 4, 3), ndarray.Ones(ndarray.Float32, 3, 4, 7)
	fmt.Println(images.TensorDot(filters, []int{1, 2}, []int{1, 0}).Shape())
	// Output: [10 7]
}

func ExampleExpr_Kron() {
	fmt.Println(ndarray.ToSlice[int32](ndarray.Arange(ndarray.Int32, 1, 4).Kron(ndarray.Arange(ndarray.Int32, 1, 11, 9))))
	// Output: [1 10 2 20 3 30] <nil>
}
