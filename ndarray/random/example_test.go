package random_test

import (
	"fmt"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/random"
)

// The points are never stored: one kernel draws them, tests them and counts them.
func Example() {
	const n = 1 << 20
	g := random.New(42)
	x, y := g.Random(ndarray.Float32, n), g.Random(ndarray.Float32, n)
	inside, err := ndarray.Item[float64](x.Square().Add(y.Square()).Less(1).Mean())
	fmt.Printf("%.1f %v\n", 4*inside, err)
	// Output: 3.1 <nil>
}

func ExampleGenerator_Bits() {
	words, err := ndarray.ToSlice[uint32](random.New(0).Bits(4))
	fmt.Printf("%x %v\n", words, err)
	// Output: [6627e8d5 e169c58d bc57ac4c 9b00dbd8] <nil>
}
