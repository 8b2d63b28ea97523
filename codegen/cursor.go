package codegen

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/gonda/gonda/internal/dtype"
)

// A cursor is a thread's place in a [Space].
//
// A thread whose chunk lies past the end takes a real one again, and the elements that a short last
// chunk lacks repeat its last. So loads need no guard and functions see only real data; stores and
// accumulation alone ask whether an element is live.
type cursor struct {
	Space
	name           string
	chunk, element dim
	// ragged is set if some chunks are short.
	ragged bool
}

func (e *emitter) newCursor(name string, s Space) *cursor {
	c := &cursor{Space: s, name: name}
	if len(s.Axes) > 0 {
		c.chunk = dim{name + "c", s.Unroll, s.set()}
		c.element = dim{name + "e", s.Vector, AxisOf(s.inner())}
		c.ragged = e.Extents[s.inner()]%s.Vector != 0 && !s.Overlap || s.Anchor != nil
	}
	return c
}

func axisName(axis int) string { return fmt.Sprintf("_a%d", axis) }

func (c *cursor) perChunk() dims {
	return dims{c.chunk}.filter(func(d dim) bool { return d.size > 1 })
}

// length is the C expression for the number of real elements in the current chunk.
func (c *cursor) length() string {
	if c.ragged {
		return c.name + "length" + c.perChunk().subscripts()
	}
	return fmt.Sprint(c.Vector)
}

// live lists the conditions under which the current element is no repeat. Where skip is the
// cursor's element dim, they are those of the whole chunk.
func (c *cursor) live(skip string) []string {
	if len(c.Axes) == 0 {
		return nil
	}
	conditions := []string{c.name + "live" + c.perChunk().subscripts()}
	if c.ragged && skip != c.element.name {
		conditions = append(conditions, c.element.name+" < "+c.length())
	}
	if c.Overlap && skip != c.element.name {
		conditions = append(conditions, c.element.name+" >= "+c.name+"repeats"+c.perChunk().subscripts())
	}
	return conditions
}

func guard(conditions ...[]string) string {
	if all := slices.Concat(conditions...); len(all) > 0 {
		return "if (" + strings.Join(all, " && ") + ") "
	}
	return ""
}

// coordinate is the C expression for the current position along an axis, with the dim skip at 0.
func (e *emitter) coordinate(axis int, skip string) string {
	name := axisName(axis)
	if name == skip {
		return "0"
	}
	for _, c := range []*cursor{e.rows, e.lanes} {
		if !c.set().Has(axis) {
			continue
		}
		name += c.perChunk().subscripts()
		switch {
		case axis != c.inner() || c.Vector == 1 || c.element.name == skip:
		case c.ragged:
			name = fmt.Sprintf("(%s + gonda::at_most(%s, %s - 1))", name, c.element.name, c.length())
		default:
			name = fmt.Sprintf("(%s + %s)", name, c.element.name)
		}
	}
	return name
}

// thread returns the C expressions for a thread's row and lane, and for the block's counts of them.
func (e *emitter) thread() (row, rows, lane, lanes string) {
	switch {
	case e.schedule.Lanes == 1:
		return "threadIdx.x", "blockDim.x", "0", "1"
	case e.schedule.LanesAdjacent:
		return "threadIdx.y", "blockDim.y", "threadIdx.x", "blockDim.x"
	}
	return "threadIdx.x", "blockDim.x", "threadIdx.y", "blockDim.y"
}

// place puts a cursor on the chunks first, first + step, ..., of which those before end are live.
func (e *emitter) place(s *scope, c *cursor, first, step, end string) {
	ds := c.perChunk()
	number := s.declare("_count", c.name+"number", ds)
	live := s.declare("bool", c.name+"live", ds)
	s.each(ds, "%s = %s + %s * %s;", number, first, c.chunk.number(), step)
	s.each(ds, "%s = %s < %s;", live, number, end)
	s.each(ds, "if (!%s) %s = %s - 1;", live, number, end)
	if c.Patch != nil {
		e.placeInPatch(s, c, number, live)
		return
	}
	for i, position := range slices.Backward(e.digits(c, number, c.counts(e.Kernel))) {
		if c.Axes[i] == c.inner() && c.Vector > 1 {
			position += fmt.Sprintf(" * %d", c.Vector)
		}
		s.each(ds, "%s = %s;", s.declare("_index", axisName(c.Axes[i]), ds), position)
	}
	if c.Anchor == nil {
		e.measure(s, c)
		return
	}
	// The anchor's position, less the chunk's own multiple of the vector, says how far to move back.
	phase := e.once(c.name+"phase", func() string { return e.arguments.integer(e.index, c.Anchor.start()&(c.Vector-1)) })
	s.each(ds, "%s = gonda::align_chunk<%d, _index>(%s, %s + %s, %s, %s);", s.declare("int", c.name+"length", ds), c.Vector,
		e.coordinate(c.inner(), c.element.name), phase, e.position(s, c.Anchor, c.element.name), e.extent(c.inner()), live)
}

// placeInPatch takes the low bits of a chunk's number for its place in a patch, and the rest for the patch's.
func (e *emitter) placeInPatch(s *scope, c *cursor, number, live string) {
	ds := c.perChunk()
	positions, sides, below := map[int]string{}, map[int]int{}, 1
	for _, axis := range c.Axes {
		positions[axis], sides[axis] = s.declare("_index", axisName(axis), ds), 1
		s.each(ds, "%s = 0;", positions[axis])
	}
	for _, step := range c.Patch {
		s.each(ds, "%s += %s / %d %% %d * %d;", positions[step.Axis], number, below, step.Count, sides[step.Axis])
		sides[step.Axis], below = sides[step.Axis]*step.Count, below*step.Count
	}
	s.each(ds, "%s /= %d;", number, below)
	for i, patch := range slices.Backward(e.digits(c, number, c.counts(e.Kernel))) {
		axis := c.Axes[i]
		if s.each(ds, "%s += %s * %d;", positions[axis], patch, sides[axis]); sides[axis] > 1 {
			s.each(ds, "if (%s >= %s) { %[1]s = %[2]s - 1; %s = false; }", positions[axis], e.extent(axis), live)
		}
	}
}

// digits returns C expressions that split a number by the given counts. They change the number,
// and must run from the last to the first.
func (e *emitter) digits(c *cursor, number string, counts []int) []string {
	digits := []string{number}
	for i, count := range counts[1:] {
		divisor := e.once(c.name+axisName(c.Axes[i+1]), func() string { return e.divisor(count) })
		digits = append(digits, fmt.Sprintf("%s.peel(%s)", divisor, number))
	}
	return digits
}

// divisor passes a gonda::Divisor, which divides by multiplying (Granlund and Montgomery, 1994).
func (e *emitter) divisor(by int) string {
	d, size := uint64(max(by, 1)), e.count.Size()
	shift := bits.Len64(d - 1)
	magic, _ := bits.Div64(1<<shift-d, 0, d)
	if e.count == dtype.Uint32 {
		magic >>= 32
	}
	data := slices.Concat(words(int(d))[:size], words(int(magic + 1))[:size], words(shift)[:size])
	return e.arguments.field("gonda::Divisor<"+e.count.CName()+">", size, data)
}

// measure settles what the last chunk of a line covers.
func (e *emitter) measure(s *scope, c *cursor) {
	ds := c.perChunk()
	if c.Overlap {
		start, repeats := e.coordinate(c.inner(), c.element.name), s.declare("int", c.name+"repeats", ds)
		s.each(ds, "%s = %d - (int)gonda::at_most<_index>(%s - %s, %[2]d);", repeats, c.Vector, e.extent(c.inner()), start)
		s.each(ds, "%s -= %s;", start, repeats)
	}
	if c.ragged {
		s.each(ds, "%s = (int)gonda::at_most<_index>(%s - %s, %d);", s.declare("int", c.name+"length", ds),
			e.extent(c.inner()), e.coordinate(c.inner(), c.element.name), c.Vector)
	}
}

func (e *emitter) extent(axis int) string {
	return e.once(axis, func() string { return e.arguments.integer(e.index, e.Extents[axis]) })
}

func (e *emitter) placeRows() {
	row, rows, _, _ := e.thread()
	switch c := e.rows; {
	case e.schedule.TileSide > 0:
		e.placeTile()
	case len(c.Axes) > 0:
		first := fmt.Sprintf("(_count)%s * %d * %s + %s", e.block, c.Unroll, rows, row)
		e.place(e.top, c, first, rows, e.arguments.integer(e.count, c.Chunks(e.Kernel)))
	}
}

func originName(axis int) string { return fmt.Sprintf("_o%d", axis) }

// placeTile has a block's threads cover a square, a few of its lines at a time.
func (e *emitter) placeTile() {
	c, side, s := e.rows, e.schedule.TileSide, e.top
	s.once("_count _tile = blockIdx.x;")
	across := side / c.Vector
	within := map[int]string{
		c.inner():             fmt.Sprintf("threadIdx.x %% %d * %d", across, c.Vector),
		c.Axes[len(c.Axes)-2]: fmt.Sprintf("threadIdx.x / %d + %s * %d", across, c.chunk.number(), e.schedule.Rows/across),
	}
	for i, origin := range slices.Backward(e.digits(c, "_tile", e.schedule.tileCounts(e.Kernel))) {
		if within[c.Axes[i]] != "" {
			origin += fmt.Sprintf(" * %d", side)
		}
		s.once("const _index %s = %s;", originName(c.Axes[i]), origin)
	}
	ds := c.perChunk()
	live := s.declare("bool", c.name+"live", ds)
	s.each(ds, "%s = true;", live)
	for _, axis := range c.Axes {
		position, origin := s.declare("_index", axisName(axis), ds), originName(axis)
		s.each(ds, "%s = %s;", position, origin)
		if within[axis] != "" {
			s.each(ds, "%s += %s;", position, within[axis])
			s.each(ds, "if (%s >= %s) { %[1]s = %[3]s; %s = false; }", position, e.extent(axis), origin, live)
		}
	}
	e.measure(s, c)
}

// placeLanes finds the block's share of the group, and takes hold of it if it is resident.
func (e *emitter) placeLanes() {
	c, s := e.lanes, e.top
	if len(c.Axes) == 0 {
		return
	}
	_, _, lane, lanes := e.thread()
	chunks := c.Chunks(e.Kernel)
	end := e.arguments.integer(e.count, chunks)
	switch {
	case e.schedule.Resident:
		s.bound |= c.set()
		e.place(s, c, lane, lanes, end)
	case e.schedule.Splits > 1:
		stride := e.schedule.Lanes * c.Unroll
		share := e.arguments.integer(e.count, CeilDiv(CeilDiv(chunks, e.schedule.Splits), stride)*stride)
		s.once("const _count _begin = %s * %s, _end = gonda::at_most(_begin + %[2]s, %s);", e.split, share, end)
	default:
		s.once("const _count _begin = 0, _end = %s;", end)
	}
}

func (e *emitter) openGroupLoop() *scope {
	_, _, _, lanes := e.thread()
	s := newScope(e.top, e.lanes.set())
	if e.scans {
		e.placeInTile(s)
	} else {
		e.place(s, e.lanes, "_first", lanes, "_end")
	}
	return s
}

func (e *emitter) closeGroupLoop(s *scope) {
	_, _, lane, lanes := e.thread()
	if e.scans {
		lane = "0" // all lanes take every turn, since they meet at barriers
	}
	s.closeLoop(1, fmt.Sprintf("for (_count _first = _begin + %s; _first < _end; _first += %d * %s)", lane, e.lanes.Unroll, lanes))
}
