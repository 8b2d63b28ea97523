package reduction

import (
	"slices"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/box"
)

// scanInBoxes lays a scan out in boxes, if that suits it. It narrows them until their rows fill the
// device. Where that would leave them too narrow for memory, blocks share each row, in a chain.
func (s *scheduler) scanInBoxes() bool {
	if s.Serial || s.Size(s.Kernel.Parallel|s.Kernel.Group) <= s.target.Threads {
		return false
	}
	const narrowestBytes = 120
	store, full := s.Of(codegen.Store)[0], box.FullBlocks(s.target)
	most := codegen.BlockThreads
	if s.crossed(store) {
		most = max(most, s.wideRows(store))
	}
	for rows := most; rows >= codegen.WarpThreads; rows /= 2 {
		boxed := s.scanBoxes(box.Wishes{Rows: rows})
		if boxed == nil {
			return false
		}
		wide := rows >= codegen.BlockThreads || s.usefulBytes(store, boxed.Box) >= narrowestBytes
		if boxed.Turns(s.Kernel) == 1 || wide && 5*boxed.Blocks(s.Kernel) >= 3*full {
			s.Schedule = boxed
			return true
		}
	}
	rows := s.chainRows(store)
	switch {
	case s.tilesChainBetter(store):
		return false
	case s.cutsBadly(store, rows):
		return s.scanInTwoPasses(store)
	}
	boxed := s.scanBoxes(box.Wishes{Rows: rows, Chained: true})
	if boxed == nil {
		return false
	}
	s.Schedule = boxed
	s.Splits = min(codegen.CeilDiv(2*full, s.Blocks(s.Kernel)), s.Turns(s.Kernel))
	return true
}

// crossed reports whether the store and a load run across the rows in different ways, so that a box must be wide in both.
func (s *scheduler) crossed(store *codegen.Value) bool {
	rowAxes, axes := s.Kernel.Parallel, s.Kernel.Parallel|s.Kernel.Group
	inner := store.Finest(axes)
	return rowAxes.Has(inner) && slices.ContainsFunc(s.sweptLoads(), func(v *codegen.Value) bool {
		return v.Finest(axes) != inner && rowAxes.Has(v.Finest(axes))
	})
}

func (s *scheduler) sweptLoads() []*codegen.Value {
	return slices.DeleteFunc(s.swept(), func(v *codegen.Value) bool { return v.Kind == codegen.Store })
}

// wideRows is the most rows of a box whose threads each keep several totals.
func (s *scheduler) wideRows(store *codegen.Value) int {
	const lineBytes = 4096
	return lineBytes / max(store.DType.Size(), s.Of(codegen.Scan)[0].Func.Fold.Bytes)
}

// usefulBytes returns the length of a box's stretches of the store. Where all operands run across the rows, it leaves
// out the halo, which chained boxes do without.
func (s *scheduler) usefulBytes(store *codegen.Value, b *codegen.Box) int {
	bytes := store.Footprint(b.Sides).StretchBytes
	alongRows := func(v *codegen.Value) bool { return runsAlong(v, s.Kernel.Group, s.Kernel.Parallel) }
	if b.Halo > 0 && !slices.ContainsFunc(s.swept(), alongRows) {
		bytes -= b.Halo * store.Pace(b.HaloAxis) * store.DType.Size()
	}
	return bytes
}

// cutsBadly reports whether chained boxes of so many rows would cost more than reading the input twice. They do if
// the operands are crossed, or if they cut short lines of results within sectors.
func (s *scheduler) cutsBadly(store *codegen.Value, rows int) bool {
	// Wide boxes look back slowly, which only a long job makes up for.
	const shortestLine, longestLine, leastBytesPerThread = 192, 512, 256
	size := store.DType.Size()
	if s.Size(s.Kernel.Parallel) <= rows || s.Size(store.Axes)*size < leastBytesPerThread*s.target.Threads {
		return false
	}
	line := s.line(store)
	widens := slices.ContainsFunc(s.sweptLoads(), func(v *codegen.Value) bool { return v.DType.Size() < size })
	return s.crossed(store) || line > rows && line*size%codegen.SectorBytes != 0 && line <= longestLine && (line > shortestLine || widens)
}

// line counts the results that lie between one step of the scan and the next. The other rows are a batch of such scans.
func (s *scheduler) line(store *codegen.Value) int {
	line := 1
	for axis := range s.Kernel.Parallel.All() {
		if !runsAlong(store, s.Kernel.Group, codegen.AxisOf(axis)) {
			line *= s.Extents[axis]
		}
	}
	return line
}

// scanInTwoPasses has blocks look back only once, so that their boxes can be wide.
func (s *scheduler) scanInTwoPasses(store *codegen.Value) bool {
	const waves, shortestRun = 4, 8
	boxed := s.scanBoxes(box.Wishes{Rows: s.wideRows(store)})
	if boxed == nil {
		return false
	}
	s.Schedule = boxed
	blocks, turns := s.Blocks(s.Kernel), s.Turns(s.Kernel)
	s.Splits = min(max(box.FullBlocks(s.target)/blocks, 1), turns)
	if blocks > 1 { // They share sectors, and drift less far apart in short runs.
		s.Splits = max(s.Splits, min(waves*s.Splits, turns/shortestRun))
	}
	s.TwoPasses = s.Splits > 1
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
