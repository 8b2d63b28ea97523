package layout

import (
	"cmp"
	"slices"
)

// Region is a set of bytes in one allocation: the elements of a layout, each ItemSize bytes long.
// The zero Region is empty.
type Region struct {
	Layout
	ItemSize int
}

// Bytes returns the region of size bytes that starts at offset.
func Bytes(offset, size int) Region {
	return Region{Layout{Shape: []int{size}, Strides: []int{1}, Offset: offset}, 1}
}

// searchSteps bounds the work of one overlap test. The problem is NP-complete, but views of one
// array settle in a few steps.
const searchSteps = 1 << 12

// A term stands for stride*k with k in [0, most].
type term struct{ stride, most int }

// Overlaps reports whether two regions share a byte. It errs, rarely, toward true.
func (r Region) Overlaps(other Region) bool {
	if r.ItemSize*Size(r.Shape) == 0 || other.ItemSize*Size(other.Shape) == 0 {
		return false
	}
	low, high := r.byteSpan()
	otherLow, otherHigh := other.byteSpan()
	if high < otherLow || otherHigh < low {
		return false
	}
	// Counting up from r's first byte and down from other's last, a shared byte is where the steps
	// add up to the distance between the two.
	terms := other.appendTerms(r.appendTerms(make([]term, 0, 16)))
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(b.stride, a.stride) })
	merged := terms[:0]
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].stride == t.stride {
			merged[last].most += t.most
		} else {
			merged = append(merged, t)
		}
	}
	steps := searchSteps
	return reachable(merged, otherHigh-low, &steps)
}

func (r Region) byteSpan() (low, high int) {
	low, high = r.Span()
	return low * r.ItemSize, (high+1)*r.ItemSize - 1
}

func (r Region) appendTerms(terms []term) []term {
	for i, stride := range r.Strides {
		if stride != 0 && r.Shape[i] > 1 {
			terms = append(terms, term{max(stride, -stride) * r.ItemSize, r.Shape[i] - 1})
		}
	}
	return append(terms, term{1, r.ItemSize - 1})
}

// reachable reports whether the terms, in falling order of stride, can add up to target.
func reachable(terms []term, target int, steps *int) bool {
	if len(terms) == 0 {
		return target == 0
	}
	// The last term steps by one byte; what the others leave over must fit in it.
	first, rest, divisor := terms[0], 0, 0
	for _, t := range terms[1:] {
		rest += t.stride * t.most
	}
	for _, t := range terms[:len(terms)-1] {
		divisor = gcd(divisor, t.stride)
	}
	if divisor > 0 && target%divisor > terms[len(terms)-1].most {
		return false
	}
	for k := min(first.most, target/first.stride); k >= 0 && target-k*first.stride <= rest; k-- {
		if *steps--; *steps < 0 || reachable(terms[1:], target-k*first.stride, steps) {
			return true
		}
	}
	return false
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Repeats reports whether some element may show more than once, as in a broadcast or in sliding
// windows. It is exact for layouts that slicing, transposing and reshaping can make.
func (l Layout) Repeats() bool {
	if l.IsContiguous() {
		return false
	}
	for i, stride := range l.Strides {
		if l.Shape[i] == 1 {
			continue
		}
		// Each axis must step over all that the finer axes cover.
		stride, covered := max(stride, -stride), 0
		for j, other := range l.Strides {
			if other = max(other, -other); j != i && other <= stride {
				covered += other * (l.Shape[j] - 1)
			}
		}
		if stride <= covered {
			return true
		}
	}
	return false
}

// Covers reports whether a region holds every byte of another. It errs toward false, unless the
// first is contiguous or the two are alike.
func (r Region) Covers(other Region) bool {
	if r.ItemSize == other.ItemSize && r.Equal(other.Layout) {
		return true
	}
	low, high := r.byteSpan()
	otherLow, otherHigh := other.byteSpan()
	return r.IsContiguous() && Size(r.Shape) > 0 && low <= otherLow && otherHigh <= high
}
