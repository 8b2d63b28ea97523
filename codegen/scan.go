package codegen

import (
	"fmt"
	"slices"
)

// chained reports whether each block of a scan takes one tile of a row, rather than all in turn.
func (e *emitter) chained() bool { return e.scans && e.schedule.Splits > 1 }

// takeTile finds a chained block's row and tile. The scratch memory starts with the ticket counter.
func (e *emitter) takeTile() {
	blocks := e.arguments.integer(e.count, e.schedule.Blocks(e.Kernel))
	e.top.once("const unsigned _ticket = gonda::take_ticket(%s);", e.arguments.pointer("unsigned", ScratchPatch, 0, 0))
	e.top.once("const unsigned _block = _ticket %% %s, _split = _ticket / %[1]s;", blocks)
	e.block, e.split, e.scratch = "_block", "_split", VectorBytes
}

func (e *emitter) laneLayout() string {
	switch {
	case e.schedule.Lanes == 1:
		return "gonda::alone"
	case e.schedule.LanesAdjacent:
		return "gonda::adjacent"
	}
	return "gonda::apart"
}

// placeInTile gives each team of lanes consecutive chunks, in the order that gonda::scan_tile expects.
func (e *emitter) placeInTile(s *scope) {
	_, _, lane, _ := e.thread()
	first, step := fmt.Sprintf("_first + %s * %d", lane, e.lanes.Unroll), "1"
	if e.laneLayout() == "gonda::adjacent" {
		first = fmt.Sprintf("_first + %s / 32 * %d + %[1]s %% 32", lane, WarpThreads*e.lanes.Unroll)
		step = "gonda::at_most(blockDim.x, 32u)"
	}
	e.place(s, e.lanes, first, step, "_end")
}

func (e *emitter) scan(s *scope, v *Value) []string {
	perRow := e.dims.over(v.Axes &^ e.Group)
	a := e.begin(e.top, v, perRow)
	name, c := e.newName("_t"), e.lanes
	s.declare("gonda::Slot<"+a.accumulator+">", name, slices.Concat(perRow, dims{c.chunk, c.element}))
	// The array keeps a dim of one element, but no loop runs over it.
	slots := name + perRow.subscripts() + dims{c.chunk, c.element}.format(func(d dim) string { return "[" + d.number() + "]" })
	past := fmt.Sprintf("gonda::Carry<%s>{%s}", a.accumulator, a.slot)
	if e.chained() {
		past = e.chain(a, perRow)
	}
	a.total = slots + ".value"
	inputs := e.inputs(s, v, PerElement)
	ds := e.dims.over(v.Axes)
	s.each(ds, "%s = %s._identity();", a.total, a.fold)
	s.each(ds, "%s%s._step(%s);", guard(c.live("")), a.fold, list([]string{a.total}, inputs))
	s.each(perRow, "gonda::scan_tile<%s>(%s, %s, %s);", e.laneLayout(), a.fold, name+perRow.subscripts(), past)
	return e.finish(s, a)
}

// chain lays out the tree of totals in scratch memory, and returns the gonda::Chain for it.
func (e *emitter) chain(a accumulation, perRow dims) string {
	s := e.schedule
	count, number := perRow.flat()
	row, rows, _, _ := e.thread()
	allRows, links := s.Blocks(e.Kernel)*s.Rows*count, 0
	for nodes := s.Splits; nodes > 1; nodes = CeilDiv(nodes, s.Lanes) {
		links += nodes * allRows
	}
	pointer := e.arguments.pointer("void", ScratchPatch, 0, e.scratch)
	e.scratch += links * 8 * CeilDiv(a.Func.Fold.Bytes, 4)
	return fmt.Sprintf("gonda::Chain<%s>{%s, (_block * %d + %s) * %s + %s, (unsigned)%s, _split, (unsigned)%s}", a.accumulator,
		pointer, count, number, rows, row, e.arguments.integer(e.count, allRows), e.arguments.integer(e.count, s.Splits))
}
