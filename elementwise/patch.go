package elementwise

import (
	"math"
	"slices"

	"github.com/gonda/gonda/codegen"
)

const (
	// patchBytes is the run that a patch tries to give every access, within patchChunks.
	patchBytes, patchChunks = 256, 4096
	// wholeAxis is the longest axis that a patch takes whole, to waste no thread on padding.
	wholeAxis = 48
	// sectorBytes is the least that the device reads of its memory.
	sectorBytes = 32
)

// Patch lays a space out in patches if its accesses run different ways, and reports whether they do.
// It keeps doubling the patch along the axis that lengthens the shortest run of any access.
func Patch(k *codegen.Kernel, space *codegen.Space, accesses []*codegen.Value) bool {
	sides, closed := map[int]int{}, map[int]bool{}
	// run returns the bytes that an access covers without a gap, and the axis that would add to them.
	run := func(v *codegen.Value) (bytes, next int) {
		bytes = v.DType.Size()
		for _, axis := range slices.SortedFunc(slices.Values(space.Axes), func(a, b int) int { return v.Pace(a) - v.Pace(b) }) {
			if v.Pace(axis) == math.MaxInt || v.Pace(axis)*v.DType.Size() > bytes+sectorBytes {
				break
			}
			side := max(sides[axis], 1)
			if bytes = max(bytes, v.Pace(axis)*v.DType.Size()*min(side, k.Extents[axis])); side < k.Extents[axis] {
				if closed[axis] {
					break
				}
				return bytes, axis
			}
		}
		return math.MaxInt, -1
	}
	accesses = slices.DeleteFunc(slices.Clone(accesses), func(v *codegen.Value) bool {
		_, next := run(v)
		return next < 0 || k.Size(v.Axes) < k.Size(k.Parallel|k.Group)/sectorBytes
	})
	// Without patches, a block covers this much.
	room := 4 * codegen.BlockThreads
	for _, axis := range slices.Backward(space.Axes) {
		sides[axis] = min(room, k.Extents[axis])
		room = max(room/k.Extents[axis], 1)
	}
	inner := space.Axes[len(space.Axes)-1]
	suffers := func(v *codegen.Value) bool {
		bytes, _ := run(v)
		return bytes < min(2*sectorBytes, 8*v.DType.Size()) && v.Axes.Has(inner)
	}
	if !slices.ContainsFunc(accesses, suffers) {
		return false
	}
	clear(sides)
	space.Vector, space.Anchor, space.Patch = 1, nil, nil
	for chunks, level := 1, 0; chunks < patchChunks; {
		shortest, axis := patchBytes, -1
		for _, v := range slices.Backward(accesses) { // a store wins a tie
			if bytes, next := run(v); bytes < shortest {
				shortest, axis = bytes, next
			}
		}
		if axis < 0 {
			break
		}
		count, extent, side := 2, k.Extents[axis], max(sides[axis], 1)
		if extent <= wholeAxis && chunks >= codegen.WarpThreads/4 && side == 1 || extent <= codegen.WarpThreads/2 {
			count = extent
		} else if !fills(extent, 2*side) {
			closed[axis] = true
			continue
		}
		at := slices.IndexFunc(space.Patch[level:], func(step codegen.PatchStep) bool { return step.Axis == axis })
		if at < 0 {
			at, space.Patch = len(space.Patch)-level, append(space.Patch, codegen.PatchStep{Axis: axis, Count: 1})
		}
		space.Patch[level+at].Count *= count
		// The order of steps matters only between what a warp covers, what a block does, and the rest.
		for _, boundary := range []int{codegen.WarpThreads, 4 * codegen.BlockThreads} {
			if chunks < boundary && chunks*count >= boundary {
				level = len(space.Patch)
			}
		}
		sides[axis], chunks = side*count, chunks*count
	}
	// Patches that share sectors follow each other.
	slices.SortStableFunc(space.Axes, func(a, b int) int { return rank(closed[a], sides[a]) - rank(closed[b], sides[b]) })
	return true
}

func rank(closed bool, side int) int {
	if closed {
		return 2
	}
	return min(side, 1)
}
