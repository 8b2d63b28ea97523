package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// drawShape shares about so many elements among one to four axes, each of an odd extent.
func drawShape(r *rand.Rand, elements float64) []int {
	cuts := []float64{0, 1}
	for range r.IntN(4) {
		cuts = append(cuts, r.Float64())
	}
	slices.Sort(cuts)
	shape := make([]int, len(cuts)-1)
	for axis := range shape {
		shape[axis] = int(math.Pow(elements, cuts[axis+1]-cuts[axis])) | 1
	}
	return shape
}

// A drawnLayout is a view of a C-order array of stored elements.
type drawnLayout struct {
	kind           string
	shape, strides []int
	offset, stored int
}

func (l drawnLayout) String() string { return l.kind }

func drawLayout(r *rand.Rand, shape []int, mayBroadcast bool) drawnLayout {
	kinds := []string{"contiguous", "contiguous", "permuted", "stepped", "reversed", "unaligned"}
	if mayBroadcast {
		kinds = append(kinds, "broadcast")
	}
	l := drawnLayout{kind: kinds[r.IntN(len(kinds))], shape: shape, strides: make([]int, len(shape)), stored: 1}
	chosen, order := r.IntN(len(shape)), r.Perm(len(shape))
	if l.kind != "permuted" {
		slices.Sort(order)
	}
	detail := any(chosen)
	for _, axis := range slices.Backward(order) {
		l.strides[axis] = l.stored
		switch {
		case axis != chosen:
		case l.kind == "stepped":
			l.strides[axis] *= 2 + r.IntN(2)
		case l.kind == "broadcast":
			l.strides[axis] = 0
		}
		l.stored = max(l.stored, l.strides[axis]*shape[axis])
	}
	switch l.kind {
	case "contiguous":
		detail = ""
	case "permuted":
		detail = order
	case "reversed":
		l.offset, l.strides[chosen] = (shape[chosen]-1)*l.strides[chosen], -l.strides[chosen]
	case "unaligned":
		l.offset, l.stored, detail = 1, l.stored+1, ""
	}
	l.kind += fmt.Sprint(detail)
	return l
}

// touchedBytes counts the 32-byte sectors that hold the view's elements, on average over alignments.
func (l drawnLayout) touchedBytes(itemSize int) int {
	const sector = 32
	type step struct{ bytes, count int }
	var steps []step
	for axis, stride := range l.strides {
		if stride != 0 {
			steps = append(steps, step{max(stride, -stride) * itemSize, l.shape[axis]})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.bytes, b.bytes) })
	// A run goes on for as long as its gaps are too short to skip a sector.
	run, runs := itemSize, 1
	for _, s := range steps {
		if runs == 1 && s.bytes-run < sector {
			run += s.bytes * (s.count - 1)
		} else {
			runs *= s.count
		}
	}
	return runs * (run + sector - itemSize)
}
