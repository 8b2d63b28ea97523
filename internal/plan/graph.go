package plan

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/launch"
	"github.com/gonda/gonda/internal/layout"
)

// A graph is the nodes behind some roots, flattened for one run. Nodes that compute the same thing
// are one item. Its key holds all that a plan depends on, and no address or scalar value.
type graph struct {
	// items come after the items they use.
	items []item
	args  []int
	roots []int
	key   []int
	// hash is that of the first hashed words of the key.
	hash   uint64
	hashed int

	// operands holds the leaves, then one for each root, then a plan's temporaries.
	operands []launch.Operand
	leaves   int
	// alarm is the slot, among the leaves, of the run's alarm, or -1.
	alarm   int
	scalars []dtype.Bits
	// clashes pairs each leaf with the roots whose destinations it overlaps.
	clashes []clash
	// reads can go stale.
	reads []read

	// uncaptured is why the graph cannot be captured, if it cannot.
	uncaptured error
	// forms holds the first node met of each library call, and shared the calls that were met in two.
	forms  map[*Output]*Node
	shared map[*Output]bool

	// visited finds a node's item by the node's address.
	visited table
	// twins finds an earlier item by the hash of its part of the key and of its data.
	twins table
}

type item struct {
	*Node
	// slot numbers a leaf among the operands, and a scalar among the scalars.
	slot      int
	args, key span
}

type span struct{ from, to int }

type clash struct{ slot, root int }

// A read is a leaf's item, and the moment at which an edge to it was made.
type read struct {
	item  int
	stamp device.Stamp
}

// These set the optional parts of a key off from what else could stand there.
const (
	rootMark = -2 - iota
	destinationMark
	basedMark
)

var spareGraphs = sync.Pool{New: func() any { return &graph{forms: map[*Output]*Node{}, shared: map[*Output]bool{}} }}

// addressOf tells apart things that the roots keep alive.
func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

func hashOf(words []int, hash uint64) uint64 {
	for _, word := range words {
		hash = (hash + uint64(word)) * spreader
	}
	return mix(hash)
}

// newGraph flattens some roots. The caller releases the graph, whatever the error.
func newGraph(roots []Root) (*graph, error) {
	g := spareGraphs.Get().(*graph)
	for shared := -1; shared < len(g.shared); {
		// Finding a shared call changes how its amendments are read, so the walk starts again.
		shared = len(g.shared)
		g.reset()
		for _, r := range roots {
			if err := r.Node.Err(); err != nil {
				return g, err
			}
			g.roots = append(g.roots, g.add(r.Node))
		}
	}
	g.leaves = len(g.operands)
	for i, r := range roots {
		g.put(rootMark, g.roots[i])
		if r.Into == nil {
			extend(&g.operands)
		} else if err := g.addDestination(i, r.Into); err != nil {
			return g, err
		}
	}
	return g, nil
}

func (g *graph) release() {
	const worthKeeping = 1 << 10
	if g.visited.count <= worthKeeping {
		g.reset()
		clear(g.shared)
		spareGraphs.Put(g)
	}
}

func (g *graph) reset() {
	g.alarm, g.uncaptured, g.hash, g.hashed = -1, nil, 0, 0
	g.visited.reset()
	g.twins.reset()
	clear(g.forms)
	clear(g.items)
	clear(g.operands)
	clear(g.reads)
	g.items, g.args, g.roots, g.key = g.items[:0], g.args[:0], g.roots[:0], g.key[:0]
	g.operands, g.scalars, g.clashes, g.reads = g.operands[:0], g.scalars[:0], g.clashes[:0], g.reads[:0]
}

func (g *graph) argsOf(i int) []int { return g.args[g.items[i].args.from:g.items[i].args.to] }

func (n *Node) region() layout.Region {
	return layout.Region{Layout: n.Layout, ItemSize: n.DType.Size()}
}

func (g *graph) put(values ...int) {
	for _, value := range values { //nolint:staticcheck // for a word or two, this is quicker than a copy
		g.key = append(g.key, value)
	}
}

func (g *graph) putList(values []int) {
	g.put(len(values))
	g.put(values...)
}

// add returns the item for a node.
func (g *graph) add(n *Node) int {
	seen := g.visited.place(addressOf(n))
	if *seen < 0 && n.kind == leaf {
		*seen = int32(g.intern(n, nil))
	}
	if *seen >= 0 {
		return int(*seen)
	}
	if n.kind == library {
		if g.shared[n.origin()] && n.detail.plain != nil {
			return g.add(n.detail.plain)
		}
		if first := g.forms[n.origin()]; first == nil {
			g.forms[n.origin()] = n
		} else if first.detail != n.detail {
			g.shared[n.origin()] = true
		}
	}
	// With the deepest argument first, a long chain is planned link by link, each with its side terms.
	var deepest *Node
	for _, e := range n.edges {
		if e.node.depth > 0 && (deepest == nil || e.node.depth > deepest.depth) {
			deepest = e.node
		}
	}
	if deepest != nil {
		g.add(deepest)
	}
	args := make([]int, 0, 4)
	for _, e := range n.edges {
		// Each use of a scalar gets its own slot, lest a kernel depend on which scalars happen to be equal.
		arg := -1
		if e.node.kind != scalar {
			arg = g.add(e.node)
		}
		args = append(args, arg)
		if e.node.kind == leaf {
			g.reads = append(g.reads, read{arg, e.stamp})
		}
	}
	i := g.intern(n, args)
	*g.visited.place(addressOf(n)) = int32(i)
	return i
}

// intern returns the item of a node's twin, or a new one. The argument for a scalar is -1.
func (g *graph) intern(n *Node, args []int) int {
	start, data := len(g.key), n.dataHash()
	g.describe(n)
	for j, arg := range args {
		if g.put(arg); arg < 0 {
			g.describe(n.edges[j].node)
			data = mix(data + n.edges[j].node.dataHash())
		}
	}
	key := g.key[start:]
	hash := hashOf(key, 0)
	twin := g.twins.place(hash + data)
	if *twin >= 0 {
		if it := &g.items[*twin]; slices.Equal(key, g.key[it.key.from:it.key.to]) && n.hasDataOf(it.Node) {
			g.key = g.key[:start]
			return int(*twin)
		}
	}
	g.hash, g.hashed = mix(g.hash+hash), len(g.key)
	for j, arg := range args {
		if arg < 0 {
			arg = len(g.items)
			g.append(n.edges[j].node)
		}
		g.args = append(g.args, arg)
	}
	*twin = int32(len(g.items))
	it := g.append(n)
	it.args, it.key = span{len(g.args) - len(args), len(g.args)}, span{start, len(g.key)}
	return int(*twin)
}

// dataHash covers what the key leaves out: where a leaf lies, and a scalar's value.
func (n *Node) dataHash() uint64 {
	low, high := binary.LittleEndian.Uint64(n.bits[:]), binary.LittleEndian.Uint64(n.bits[8:])
	return mix(addressOf(n.memory)+low) + uint64(n.Offset) + high
}

// hasDataOf reports whether two nodes of one structure give the same elements.
func (n *Node) hasDataOf(other *Node) bool {
	if n.kind == scatter && !n.detail.based { // Its result depends on where it is put.
		return false
	}
	return n.memory == other.memory && n.Offset == other.Offset && n.bits == other.bits &&
		slices.EqualFunc(n.edges, other.edges, func(a, b edge) bool { return a.node.bits == b.node.bits })
}

func (g *graph) append(n *Node) *item {
	it := extend(&g.items)
	switch it.Node = n; n.kind {
	case leaf:
		it.slot = len(g.operands)
		o := extend(&g.operands)
		o.Memory, o.Mode, o.Region.Layout, o.Region.ItemSize = n.memory, device.Read, n.Layout, n.DType.Size()
	case alarm:
		it.slot, g.alarm = len(g.operands), len(g.operands)
		extend(&g.operands)
	case scalar:
		it.slot = len(g.scalars)
		g.scalars = append(g.scalars, n.bits)
	}
	return it
}

// extend appends a zero element and returns it. Filling it there is quicker than appending one that has just been filled.
func extend[T any](list *[]T) *T {
	var zero T
	*list = append(*list, zero)
	return &(*list)[len(*list)-1]
}

// describe adds a node's structure to the key.
func (g *graph) describe(n *Node) {
	g.key = append(g.key, int(n.kind)|int(n.DType)<<8|len(n.Shape)<<16|len(n.edges)<<24)
	g.put(n.Shape...)
	switch n.kind {
	case leaf:
		g.put(n.Strides...)
		g.put(n.phase())
	case scalar:
		if n.detail != nil && n.detail.err != nil {
			g.uncaptured = n.detail.err
		}
	case ramp:
		g.put(n.Strides...)
		g.put(n.Offset)
	case view:
		g.putList(n.detail.start)
		g.put(len(n.detail.moves))
		for _, m := range n.detail.moves {
			g.put(m.Out, m.In, m.Step)
		}
	case reduce, scan, pick, join, scatter:
		g.putList(n.detail.domain)
		g.putList(n.detail.axes)
		g.put(int(n.detail.combine))
		if n.detail.based {
			g.put(basedMark)
		}
	case library:
		g.put(n.inputCount(), n.detail.scalars, len(n.detail.outputs))
		for _, out := range n.detail.outputs {
			g.putList(out.Shape)
			g.put(int(out.DType))
		}
		name := n.detail.routine.Name()
		g.put(len(name))
		for _, letter := range []byte(name) {
			g.put(int(letter))
		}
	}
	if n.fn != nil {
		g.put(int(n.fn.ID()))
	}
}

// phase returns the address of a leaf's first element, modulo the widest access.
func (n *Node) phase() int {
	return (int(n.memory.Ptr()) + n.Offset*n.DType.Size()) % codegen.VectorBytes
}

func (g *graph) addDestination(root int, into *Node) error {
	destination := launch.Operand{Memory: into.memory, Mode: device.Write, Region: into.region()}
	g.put(destinationMark)
	g.putList(into.Strides)
	g.put(into.phase())
	for slot := range g.operands {
		other := &g.operands[slot]
		if other.Memory != into.memory || !other.Region.Overlaps(destination.Region) {
			continue
		}
		if slot >= g.leaves {
			return errs.New(errs.Value, "destinations %d and %d overlap", slot-g.leaves+1, root+1)
		}
		g.clashes = append(g.clashes, clash{slot, root})
		g.put(slot, int(launch.Address(other)-launch.Address(&destination)))
	}
	g.put(-1)
	g.operands = append(g.operands, destination)
	return nil
}

// checkFresh fails if something that the graph reads has been written since the read was built.
func (g *graph) checkFresh() error {
	for _, r := range g.reads {
		if n := &g.items[r.item]; n.memory.WrittenSince(r.stamp, &g.operands[n.slot].Region) {
			return fmt.Errorf("%w: its %v input of shape %s was written after the expression was built; "+
				"build the expression after the write, Eval it before, or put both in one Run",
				errs.Stale, n.DType, layout.Format(n.Shape))
		}
	}
	return nil
}
