package ndarray_test

import (
	"fmt"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

func ExampleExpr_Slice_arraysAndMasks() {
	s := nd.NewScope()
	defer s.Free()
	x := s.Own(nd.FromSlice([]int{3, -1, 4, -1, 5, 9}, 3, 2))

	fmt.Println(x.Slice([]int{2, 0}, 1)) // x[[2, 0], 1]
	fmt.Println(x.Slice(x.Greater(3)))   // x[x > 3]
	s.Assign(x.Slice(x.Less(0)), 0)      // x[x < 0] = 0
	fmt.Println(x.Ravel(), s.Err())
	// Output:
	// [ 9 -1]
	// [4 5 9]
	// [3 0 4 0 5 9] <nil>
}

func ExampleExpr_TakeAlongAxis() {
	x := nd.Arange(nd.Int64, 6).Reshape(2, 3)
	fmt.Println(x.TakeAlongAxis(x.ArgMax(1).KeepDims(), 1).Ravel())
	// Output: [2 5]
}

func ExampleExpr_PlusAt() {
	amounts, accounts := nd.Arange(nd.Int64, 1, 5), []int{2, 0, 2, 2}
	fmt.Println(nd.Zeros(nd.Int64, 3).PlusAt(amounts, accounts))
	// Output: [2 0 8]
}

func ExampleExpr_Bincount() {
	fmt.Println(nd.Arange(nd.Int64, 7).Remainder(3).Bincount(nd.MinLength(4)))
	// Output: [3 2 2 0]
}

func ExampleExpr_Histogram() {
	fmt.Println(nd.Arange(nd.Float64, 10).Histogram(2, nd.BinRange(0, 8)))
	// Output: [4 5] [0. 4. 8.]
}

func ExampleExpr_CumSum() {
	lengths := nd.Arange(nd.Int64, 1, 4)
	fmt.Println(lengths.CumSum(), lengths.CumSumInitial())
	// Output: [1 3 6] [0 1 3 6]
}

func ExampleScan() {
	// Carry the latest reading that is not zero over the gaps.
	fill := reduction.New("T x", "T y", "x", "b != 0 ? b : a", "y = a", "0", "forward_fill")
	s := nd.NewScope()
	defer s.Free()
	fmt.Println(nd.Scan(fill, 0, s.Own(nd.FromSlice([]int32{7, 0, 0, 2, 0}))))
	// Output: [7 7 7 2 2]
}
