package reduction

import (
	"slices"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/box"
)

// inBoxes lays a reduction out in boxes, if that suits it, with enough blocks to a row to fill the device.
func (s *scheduler) inBoxes() bool {
	if s.repeated || !box.Awkward(s.Kernel, s.target, s.Unrolled) {
		return false
	}
	// The last block of a row merges all its splits, and needs lanes for that.
	const fewRows, splitsPerLane, waves = 4096, 16, 8
	wishes := box.Wishes{Rows: codegen.BlockThreads}
	if s.Size(s.Kernel.Parallel) <= fewRows {
		wishes.Rows /= 4
	}
	boxed := box.Plan(s.Kernel, s.target, s.Unrolled, wishes)
	if boxed == nil {
		return false
	}
	s.Schedule = boxed
	full, blocks := box.FullBlocks(s.target), s.Blocks(s.Kernel)
	splits := min(splitsPerLane*s.Lanes, waves*full/blocks)
	if splits*blocks < waves*full/2 {
		splits = full / blocks // Of only a few waves, the last would leave much of the device idle.
	}
	s.splitInto(min(splits, s.Turns(s.Kernel)))
	return true
}

// scanInBoxes lays a scan out in boxes, if that suits it. It narrows them until their rows fill the
// device. Where that would leave them too narrow for memory, blocks share each row, in a chain.
func (s *scheduler) scanInBoxes() bool {
	if s.Serial || s.Size(s.Kernel.Parallel|s.Kernel.Group) <= s.target.Threads {
		return false
	}
	const narrowestBytes = 120
	store, full := s.Of(codegen.Store)[0], box.FullBlocks(s.target)
	for rows := codegen.BlockThreads; rows >= codegen.WarpThreads; rows /= 2 {
		boxed := s.scanBoxes(box.Wishes{Rows: rows})
		if boxed == nil {
			return false
		}
		wide := rows == codegen.BlockThreads || store.Footprint(boxed.Box.Sides).StretchBytes >= narrowestBytes
		if boxed.Turns(s.Kernel) == 1 || wide && 5*boxed.Blocks(s.Kernel) >= 3*full {
			s.Schedule = boxed
			return true
		}
	}
	if s.tilesChainBetter(store) {
		return false
	}
	boxed := s.scanBoxes(box.Wishes{Rows: s.chainRows(store), Chained: true})
	if boxed == nil {
		return false
	}
	s.Schedule = boxed
	s.Splits = min(codegen.CeilDiv(2*full, s.Blocks(s.Kernel)), s.Turns(s.Kernel))
	return true
}

// scanBoxes returns nil unless all that moves along the group is staged: neighbouring lanes are far apart there.
func (s *scheduler) scanBoxes(wishes box.Wishes) *codegen.Schedule {
	boxed := box.Plan(s.Kernel, s.target, s.Unrolled, wishes)
	if boxed == nil || slices.ContainsFunc(s.Of(codegen.Load, codegen.Store), func(v *codegen.Value) bool {
		return v.Axes&s.Kernel.Group != 0 && !slices.Contains(boxed.Box.Staged, v)
	}) {
		return nil
	}
	if boxed.Rows == 1 && boxed.Lanes > codegen.WarpThreads {
		boxed.Lanes, boxed.LanesAdjacent = codegen.BlockThreads, true
	}
	return boxed
}

// chainRows keeps chained boxes narrow, since each of their rows looks back by itself.
func (s *scheduler) chainRows(store *codegen.Value) int {
	const lineBytes = 256
	rows, all := min(lineBytes/store.DType.Size(), codegen.BlockThreads/2), s.Size(s.Kernel.Parallel)
	switch {
	case runsAlong(store, s.Kernel.Group, s.Kernel.Parallel):
		return min(rows, codegen.BlockThreads/4)
	case all <= rows*3/2:
		return all // Whole lines join into one stretch.
	}
	return rows
}

// tilesChainBetter reports whether wide results come of whole words, and all run along long lines of rows.
// A warp then moves them at full speed with no help from shared memory.
func (s *scheduler) tilesChainBetter(store *codegen.Value) bool {
	const longLine = 200
	axes := s.Schedule.Parallel.Axes
	if len(axes) == 0 || store.DType.Size() <= codegen.WordBytes {
		return false
	}
	inner := axes[len(axes)-1]
	return s.Extents[inner] >= longLine &&
		!slices.ContainsFunc(s.swept(), func(v *codegen.Value) bool { return v.DType.Size() < codegen.WordBytes || v.Pace(inner) != 1 })
}
