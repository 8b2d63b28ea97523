package main

import (
	"math"
	"slices"

	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/ndarray"
)

// uniform hashes a counter into [0, 1), with splitmix64.
var uniform = elementwise.New("uint64 counter, uint64 seed", "float32 u", `
	unsigned long long z = (seed << 40) + (counter + 1) * 0x9E3779B97F4A7C15ULL;
	z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
	z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
	u = (float)(z >> 41) / 8388608.0f;`, "uniform")

// inputs are uniform in [0.5, 1.5), and integers in [0, 100).
func (w workload) inputs(s *ndarray.Scope, scale float64) []expr {
	var inputs []expr
	for seed, shape := range shrink(w.shapes, scale) {
		u := ndarray.Map(uniform, ndarray.Arange(ndarray.Uint64, size(shape)), seed).Reshape(shape...)
		if w.dtype == ndarray.Uint8 {
			u = u.Mul(100)
		} else {
			u = u.Add(0.5)
		}
		inputs = append(inputs, s.Eval(u.AsType(w.dtype)).Expr)
	}
	return inputs
}

// shrink shortens all long axes by one factor, so that the shapes still fit together and the first
// keeps the given fraction of its elements. Short axes and small inputs are a workload's character,
// and stay as they are.
func shrink(original shapes, fraction float64) shapes {
	const shortAxis, smallInput = 67, 10000
	if size(original[0]) <= smallInput {
		return original
	}
	longAxes := 0.0
	for _, extent := range original[0] {
		if extent > shortAxis {
			longAxes++
		}
	}
	factor := math.Pow(fraction, 1/longAxes)
	var shrunk shapes
	for _, shape := range original {
		shape = slices.Clone(shape)
		for axis, extent := range shape {
			shape[axis] = max(min(extent, shortAxis), int(math.Round(float64(extent)*factor)))
		}
		shrunk = append(shrunk, shape)
	}
	return shrunk
}

func size(shape []int) int {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	return n
}
