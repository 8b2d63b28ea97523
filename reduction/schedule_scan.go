package reduction

import (
	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/elementwise"
)

const (
	// scanBytes is what each thread of a scan holds. A block stands idle while it waits for those
	// before it, so it must have loaded more than a reduction's.
	scanBytes = 128
	// fewColumns is the most columns that are better scanned as rows, each with the others' sectors in the cache.
	fewColumns = 4
)

// scan has a block go through its rows tile by tile or, where that would leave the device idle,
// gives each tile a block of its own.
func (s *scheduler) scan(alongRows bool) {
	parallel, group := &s.Schedule.Parallel, &s.Schedule.Group
	rows := parallel.Chunks(s.Kernel)
	if alongRows = alongRows || rows <= fewColumns; alongRows {
		s.vectorize(group)
	} else if s.Serial || rows >= s.target.Threads {
		s.vectorize(parallel)
	}
	rows, chunks := parallel.Chunks(s.Kernel), group.Chunks(s.Kernel)
	if s.Serial {
		s.Rows, s.Lanes = min(codegen.CeilDiv(rows, s.target.Threads), codegen.BlockThreads), 1
		return
	}
	group.Unroll = elementwise.Unrolling(s.Kernel, s.Kernel.Group, s.Unrolled, parallel.Vector*group.Vector, scanBytes)
	if s.small || chunks < group.Unroll*codegen.WarpThreads {
		group.Unroll = min(group.Unroll, 4)
	}
	s.Lanes = ceilPower(codegen.CeilDiv(chunks, group.Unroll))
	if s.LanesAdjacent = alongRows; alongRows {
		s.Lanes = min(max(s.Lanes, 2), codegen.BlockThreads)
		s.Rows = max(min(codegen.BlockThreads/s.Lanes, ceilPower(rows)), codegen.CeilDiv(codegen.WarpThreads, s.Lanes))
	} else {
		s.Lanes = min(s.Lanes, ceilPower(codegen.CeilDiv(s.target.Threads, rows)), codegen.BlockThreads/min(ceilPower(rows), codegen.WarpThreads))
		s.Rows = codegen.BlockThreads / s.Lanes
	}
	if !s.small && s.Lanes > 1 && s.Blocks(s.Kernel)*s.Rows*s.Lanes < s.target.Threads/2 {
		s.Splits = codegen.CeilDiv(chunks, s.Lanes*group.Unroll)
	}
}
