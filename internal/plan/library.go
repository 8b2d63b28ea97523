package plan

import (
	"slices"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/layout"
)

// Routine is work that a library does on operands in memory.
type Routine interface {
	// Name tells routines apart, parameters included.
	Name() string
	// Accepts reports whether an input can be passed as it lies. It holds for every C-order layout.
	Accepts(l layout.Layout) bool
	// Run queues the work. It is not called if every output is empty.
	Run(c *Invocation) error
}

// A Direct routine is one that no input can make fail half way, so it may write straight into one of
// the caller's arrays. Any other works in a temporary, and a failure leaves the array as it was.
type Direct interface {
	Routine
	Direct()
}

// Invocation is what a [Routine] works on.
type Invocation struct {
	Stream *cuda.Stream
	// Out is in C order, and overlaps no input. In must not be written.
	Out, In []cuda.View
	// Scalars are those given to [Amend].
	Scalars []dtype.Bits
}

// Output describes one result of a [Routine].
type Output struct {
	Shape []int
	DType dtype.DType
}

// Library returns the results of a routine. One call makes them all.
func Library(r Routine, outputs []Output, args ...*Node) []*Node {
	d := detail{libraryDetail: &libraryDetail{routine: r, outputs: outputs}}
	if len(outputs) == 1 {
		return []*Node{newNode(library, outputs[0].Shape, outputs[0].DType, args...).withDetail(d)}
	}
	call, results := newNode(library, nil, dtype.Invalid, args...).withDetail(d), make([]*Node, len(outputs))
	for i, out := range outputs {
		results[i] = result(call, i, out.Shape, out.DType)
	}
	return results
}

// Routine returns the routine of a library node that has one output.
func (n *Node) Routine() (Routine, bool) {
	if n.kind != library {
		return nil, false
	}
	return n.detail.routine, true
}

// Amend returns a library node of one output, on the same inputs, with another routine. The values
// of the scalar nodes reach it in each call. initial, unless nil, is what the output holds beforehand,
// and has its shape and dtype; if that is the destination itself, the routine works in place.
func Amend(n *Node, r Routine, scalars []*Node, initial *Node) *Node {
	extras := slices.Clip(scalars)
	if initial != nil {
		extras = append(extras, initial)
	}
	amended := newNode(library, n.Shape, n.DType, append([]*Node{n}, extras...)...)
	if amended.kind == failed {
		return amended
	}
	// The edges keep their stamps: the inputs, and an initial value that stays, were read when n was built.
	edges := slices.Concat(n.edges[:n.inputCount()], amended.edges[1:])
	if last := n.edges[len(n.edges)-1]; n.detail.based && last.node == initial {
		edges[len(edges)-1] = last
	}
	amended.edges = edges
	return amended.withDetail(detail{libraryDetail: &libraryDetail{routine: r, outputs: n.detail.outputs, scalars: len(scalars)}, based: initial != nil})
}

// Otherwise gives a node from [Amend] its plain form: the same result, as arithmetic on the node that
// was amended. That is used where a run needs the call in more than one form, so that it is made once.
func (n *Node) Otherwise(plain *Node) *Node {
	if n.kind == failed {
		return n
	}
	d, call := *n.detail, *n.detail.libraryDetail
	d.libraryDetail, call.plain = &call, plain
	return n.clone().withDetail(d)
}

// origin is the same for a library node and all its amendments.
func (n *Node) origin() *Output { return &n.detail.outputs[0] }

func (n *Node) inputCount() int {
	if n.detail.based {
		return len(n.edges) - n.detail.scalars - 1
	}
	return len(n.edges) - n.detail.scalars
}

// Amendments returns what [Amend] gave a library node.
func (n *Node) Amendments() (scalars []*Node, initial *Node) {
	for _, e := range n.edges[n.inputCount():][:n.detail.scalars] {
		scalars = append(scalars, e.node)
	}
	if n.detail.based {
		initial = n.edges[len(n.edges)-1].node
	}
	return scalars, initial
}
