package ndarray_test

import (
	"fmt"

	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

func Example() {
	x, err := ndarray.FromSlice([]float32{0, 0, 1, 3}, 2, 2)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer x.Free()

	e := x.Sub(x.Max(1).KeepDims()).Exp()
	softmax, err := ndarray.ToSlice[float32](e.Div(e.Sum(1).KeepDims()))
	fmt.Printf("%.3f %v\n", softmax, err)
	// Output: [0.500 0.500 0.119 0.881] <nil>
}

func ExampleScope() {
	s := ndarray.NewScope()
	defer s.Free()
	x := s.Eval(ndarray.Arange(ndarray.Int32, 4))
	s.Assign(x.Slice(ndarray.From(1)), x.Slice(ndarray.To(-1)))
	fmt.Println(x, s.Err())
	// Output: [0 0 1 2] <nil>
}

func ExampleRun() {
	s := ndarray.NewScope()
	defer s.Free()
	w := s.Own(ndarray.FromSlice([]float64{3, 4}))

	// The loss is that of w before the step.
	var loss float64
	err := ndarray.Run(w.Sub(w.Mul(0.5)).Into(w), w.Mul(w).Sum().Into(&loss))
	fmt.Println(w, loss, err)
	// Output: [1.5 2. ] 25 <nil>
}

func ExampleExpr_Explain() {
	x := ndarray.Ones(ndarray.Float32, 512, 512)
	plan, err := x.Exp().Matmul(x).Add(1).Explain()
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, step := range plan.Steps {
		fmt.Println(step.Name)
	}
	// Output:
	// exp
	// matmul
	// add
}

func ExampleExpr_Matmul() {
	a := ndarray.Arange(ndarray.Float64, 6).Reshape(2, 3)
	fmt.Println(a.Matmul(a.T()))
	// Output:
	// [[ 5. 14.]
	//  [14. 50.]]
}

func ExampleMap() {
	squaredDiff := elementwise.New("T x, T y", "T z", "z = (x - y) * (x - y)", "squared_diff")
	fmt.Println(ndarray.Map(squaredDiff, ndarray.Arange(ndarray.Int32, 4), 1))
	// Output: [1 0 1 4]
}

func ExampleReduce() {
	l2 := reduction.New("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "l2norm")
	x := ndarray.Arange(ndarray.Float32, 1, 5).Reshape(2, 2).Add(2)
	fmt.Println(ndarray.Reduce(l2, []int{1}, x).Slice(0))
	// Output: 5.0
}
