package cuda

import (
	"math/bits"
	"slices"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// usualBlock is the number of threads in a block that nobody chose.
const usualBlock = 256

// Dim3 is an extent along x, y and z. A y or z that is left out is 1.
type Dim3 [3]int

// LaunchConfig is the geometry of a launch: Grid and Block, or else a Shape.
type LaunchConfig struct {
	Grid, Block Dim3
	// Shape, of up to three axes, asks for at least one thread an element, with the last axis along x.
	// The kernel must check its bounds. Block may be left out then, and an empty shape launches nothing.
	Shape []int
	// SharedBytes is the dynamic shared memory of each block. More than 48 KB needs nothing further.
	SharedBytes int
	// Cooperative keeps all blocks resident together, so that they can synchronise.
	Cooperative bool
}

func (d Dim3) filled() [3]int {
	for i := 1; i < len(d); i++ {
		if d[i] == 0 {
			d[i] = 1
		}
	}
	return d
}

// geometry returns what the driver will accept, or a zero Grid if there is nothing to do.
func (c *LaunchConfig) geometry(maxThreads int, device *driver.Properties) (driver.LaunchConfig, error) {
	g := driver.LaunchConfig{Grid: c.Grid.filled(), Block: c.Block.filled(), SharedBytes: c.SharedBytes, Cooperative: c.Cooperative}
	extent := [3]int{1, 1, 1}
	if c.Shape != nil {
		if c.Grid != (Dim3{}) || len(c.Shape) > len(extent) {
			return g, errs.New(errs.Value, "a launch takes a Grid, or else a Shape of up to 3 axes")
		}
		if err := layout.Check(c.Shape); err != nil || slices.Contains(c.Shape, 0) {
			return driver.LaunchConfig{}, err
		}
		extent = xyz(c.Shape, 1)
		if c.Block == (Dim3{}) {
			g.Block = chooseBlock(extent, min(usualBlock, maxThreads), device.WarpSize)
		}
	}
	if !within(g.Block, device.MaxBlock) || g.Block[0]*g.Block[1]*g.Block[2] > maxThreads {
		return g, errs.New(errs.Value, "block %v must lie from [1 1 1] to %v, with at most %d threads", g.Block, device.MaxBlock, maxThreads)
	}
	if c.Shape != nil {
		for i, block := range g.Block {
			g.Grid[i] = (extent[i] + block - 1) / block
		}
	}
	if !within(g.Grid, device.MaxGrid) {
		return g, errs.New(errs.Value, "grid %v must lie from [1 1 1] to %v", g.Grid, device.MaxGrid)
	}
	return g, nil
}

// xyz turns up to three values in the order of a shape into CUDA's order.
func xyz[T any](values []T, missing T) [3]T {
	out := [3]T{missing, missing, missing}
	for i, value := range values {
		out[len(values)-1-i] = value
	}
	return out
}

func within(extent, limit [3]int) bool {
	for i, n := range extent {
		if n < 1 || n > limit[i] {
			return false
		}
	}
	return true
}

// chooseBlock gives x a warp if it can use one, y and z what they can use, and x the rest.
func chooseBlock(extent [3]int, threads, warp int) [3]int {
	const maxZ = 64
	useful := func(axis int) int { return 1 << bits.Len(uint(extent[axis]-1)) }
	x := min(useful(0), warp, threads)
	y := min(useful(1), threads/x)
	z := min(useful(2), threads/(x*y), maxZ)
	return [3]int{threads / (y * z), y, z}
}
