package reduction

import (
	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/elementwise"
)

const (
	// scanElements is what each thread of a scan holds, if they are words. A block stands idle while it
	// waits for those before it, so it must have loaded more than a reduction's.
	scanElements = 32
	// fewColumns is the most columns that are better scanned as rows.
	fewColumns = 3
	// crossingLanes leaves a warp several rows, for an operand that runs across them.
	crossingLanes = 8
)

// interleaved returns the axis of a scan's few columns, if it has one: each thread then takes them all.
func interleaved(k *codegen.Kernel) codegen.AxisSet {
	order := k.Order(k.Parallel|k.Group, k.Of(codegen.Store)[0])
	if last := len(order) - 1; last > 0 && k.Group.Has(order[last-1]) && k.Extents[order[last]] <= fewColumns {
		return codegen.AxisOf(order[last])
	}
	return 0
}

// scan has a block go through its rows tile by tile or, where that would leave the device idle,
// gives each tile a block of its own.
func (s *scheduler) scan(alongRows bool) {
	parallel, group := &s.Schedule.Parallel, &s.Schedule.Group
	rows := parallel.Chunks(s.Kernel)
	crossed := s.crossed()
	if crossed {
		// The cache makes up for loads that use part of a sector, but not for stores.
		alongRows = runsAlong(s.Of(codegen.Store)[0], s.Kernel.Group, s.Kernel.Parallel&^s.Unrolled)
	}
	if alongRows = alongRows || rows <= fewColumns; alongRows && !crossed {
		s.vectorize(group)
	} else if s.Serial {
		s.vectorize(parallel)
	}
	rows, chunks := parallel.Chunks(s.Kernel), group.Chunks(s.Kernel)
	if s.Serial {
		s.Rows, s.Lanes = min(codegen.CeilDiv(rows, s.target.Threads), codegen.BlockThreads), 1
		return
	}
	held := max(scanElements*4/max(s.Of(codegen.Scan)[0].Func.Fold.Bytes, 4)/group.Vector/ceilPower(s.Size(s.Unrolled&s.Kernel.Parallel)), 1)
	for held > 1 && held*group.Vector*s.Work(s.Kernel.Group, s.Unrolled) > 2*elementwise.WorkInHand {
		held /= 2
	}
	switch group.Unroll = held; {
	case s.small || !alongRows && chunks < held:
		group.Unroll = min(held, 4)
	case alongRows:
		// A warp's lanes come first, so that it stores whole sectors.
		group.Unroll = min(held, ceilPower(codegen.CeilDiv(chunks, codegen.WarpThreads)))
	}
	s.Lanes = ceilPower(codegen.CeilDiv(chunks, group.Unroll))
	if s.LanesAdjacent = alongRows; alongRows {
		if crossed && rows*crossingLanes >= s.target.Threads/4 {
			s.Lanes, group.Unroll = min(s.Lanes, crossingLanes), min(group.Unroll, 8)
		}
		s.Lanes = min(max(s.Lanes, 2), codegen.BlockThreads)
		s.Rows = max(min(codegen.BlockThreads/s.Lanes, ceilPower(rows)), codegen.CeilDiv(codegen.WarpThreads, s.Lanes))
	} else {
		s.Lanes = min(s.Lanes, ceilPower(codegen.CeilDiv(s.target.Threads, rows)), codegen.BlockThreads/min(ceilPower(rows), codegen.WarpThreads))
		s.Rows = codegen.BlockThreads / s.Lanes
	}
	if s.small {
		return
	}
	// Short rows leave a thread room for several, unless each is cut to its own alignment.
	if group.Anchor == nil && chunks <= s.Lanes*group.Unroll && rows*s.Lanes >= 4*s.target.Threads {
		parallel.Unroll = min(max(held/2/group.Unroll, 1), 8)
	}
	teams := s.Lanes
	if s.LanesAdjacent {
		teams /= codegen.WarpThreads
	}
	if teams >= codegen.ChainTeams && s.Blocks(s.Kernel)*s.Rows*s.Lanes < s.target.Threads/4 {
		s.Splits = codegen.CeilDiv(chunks, s.Lanes*group.Unroll)
	}
}
