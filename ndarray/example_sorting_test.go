package ndarray_test

import (
	"fmt"
	"math"

	nd "github.com/gonda/gonda/ndarray"
)

func ExampleExpr_Sort() {
	x, _ := nd.FromSlice([]float64{3, math.NaN(), -1, 3, 2})
	defer x.Free()
	fmt.Println(nd.ToSlice[float64](x.Sort(0)))
	fmt.Println(x.ArgSort(0))
	// Output:
	// [-1 2 3 3 NaN] <nil>
	// [2 4 0 3 1]
}

func ExampleExpr_TopK() {
	scores, _ := nd.FromSlice([]int{4, 9, 1, 9, 7, 0, 8, 2}, 2, 4)
	defer scores.Free()
	var best, at []int
	values, indices := scores.TopK(2, 1)
	err := nd.Run(values.Into(&best), indices.Into(&at))
	fmt.Println(best, at, err)
	// Output: [9 9 8 7] [1 3 2 0] <nil>
}

func ExampleExpr_SearchSorted() {
	edges := nd.Arange(nd.Int64, 0, 50, 10)
	fmt.Println(edges.SearchSorted(20), edges.SearchSortedRight(20))
	// Output: 2 3
}

func ExampleExpr_UniqueCounts() {
	x, _ := nd.FromSlice([]int{5, 1, 5, 2, 5, 1})
	defer x.Free()
	fmt.Println(x.UniqueCounts())
	// Output: [1 2 5] [2 1 3]
}

func ExampleExpr_Quantiles() {
	x := nd.Arange(nd.Float64, 1, 5)
	fmt.Println(nd.Item[float64](x.Median()))
	fmt.Println(nd.ToSlice[float64](x.Quantiles(nd.QuantileLinear, []float64{0.25, 1})))
	// Output:
	// 2.5 <nil>
	// [1.75 4] <nil>
}
