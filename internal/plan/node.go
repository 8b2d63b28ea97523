// Package plan holds the expression graph, cuts it into kernels and library calls, and runs them.
//
// Nodes never change once built. A constructor that is given a failed node returns it, so the first
// error rides along to [Run]. Constructors trust their other arguments: ndarray checks them.
package plan

import (
	"slices"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// MaxDepth is the longest chain of operations that an expression may hold.
const MaxDepth = 100_000

type kind uint8

const (
	failed  kind = iota
	leaf         // elements in memory
	scalar       // one value, passed as an argument
	ramp         // a position in a layout, with no memory behind it
	view         // an affine map of its argument's indices
	reshape      // its argument's elements, in C order, under another shape
	gather       // its first argument, at the indices that the others give
	call         // an elementwise function
	reduce       // a function folded over some axes
	scan         // the same, with every partial result along one axis
	pick         // one result of a call, reduce or loop that has several
	join         // its arguments, end to end
	scatter      // an array, after stores at computed indices
	alarm        // the place where a run's kernels report a bad index
	loop         // a user's kernel that runs by itself
	library      // a call to a Routine
)

// Node is one array-valued step of an expression.
type Node struct {
	// Layout has only a Shape, but in a leaf or a ramp.
	layout.Layout
	DType dtype.DType

	kind  kind
	named bool // the stream was chosen with On
	// reduced is set for the result of a reduction, which has lost reducedAxes of its input.
	reduced     bool
	depth       int32
	reducedAxes codegen.AxisSet
	stream      *device.Stream
	edges       []edge
	memory      *device.Memory
	fn          *codegen.Func
	bits        dtype.Bits
	detail      *detail
}

// detail holds what few nodes need. Small calls pay for every byte of it and of a Node, in Go's collections.
type detail struct {
	start   []int  // view
	moves   []Move // view
	domain  []int  // reduce and scatter: the shape of the input
	axes    []int  // reduce: sorted; scan and join: one axis; pick: the result's number
	based   bool   // library and scatter: the last argument gives the result's first contents
	combine codegen.Combine
	assign  func(source *Node) (Root, error)
	*libraryDetail
	weak *dtype.Scalar
	// err is that of a failed node, or why a scalar cannot be part of a graph.
	err error
}

type libraryDetail struct {
	routine Routine
	outputs []Output
	scalars int   // how many of its last arguments, before any base, are scalars
	plain   *Node // the same result, with no arithmetic folded into the call
}

// An edge to a leaf remembers when it was made, which is the moment that NumPy would have read it.
type edge struct {
	node  *Node
	stamp device.Stamp
}

func newNode(k kind, shape []int, d dtype.DType, args ...*Node) *Node {
	var whole struct {
		Node
		room [2]edge // spares most nodes a second allocation
	}
	n := &whole.Node
	n.Shape, n.DType, n.kind, n.edges = shape, d, k, whole.room[:0]
	for _, arg := range args {
		if arg.kind == failed {
			return arg
		}
		e := edge{node: arg}
		if arg.kind == leaf {
			e.stamp = arg.memory.Stamp()
		}
		n.edges = append(n.edges, e)
		n.depth = max(n.depth, arg.depth+1)
		if n.stream == nil || arg.named && !n.named {
			n.stream, n.named = arg.stream, arg.named
		}
	}
	if n.depth > MaxDepth {
		return Fail(errs.New(errs.Value,
			"the expression is more than %d operations deep: call Eval on a part of it and build on the result", MaxDepth))
	}
	return n
}

func (n *Node) withDetail(d detail) *Node {
	if n.kind != failed {
		n.detail = &d
	}
	return n
}

func (n *Node) withFunc(fn *codegen.Func) *Node {
	if n.kind != failed {
		n.fn = fn
	}
	return n
}

func (n *Node) clone() *Node {
	c := *n
	return &c
}

// Fail returns a node that carries an error.
func Fail(err error) *Node { return &Node{detail: &detail{err: err}} }

// Err returns the error that a failed node carries.
func (n *Node) Err() error {
	if n.kind == failed {
		return n.detail.err
	}
	return nil
}

// Leaf returns the node for elements that lie in memory.
func Leaf(m *device.Memory, d dtype.DType, l layout.Layout) *Node { return LeafIn(new(Node), m, d, l) }

// LeafIn is [Leaf] in a zero Node that the caller provides.
func LeafIn(n *Node, m *device.Memory, d dtype.DType, l layout.Layout) *Node {
	n.Layout, n.DType, n.kind, n.memory, n.stream = l, d, leaf, m, m.Stream()
	return n
}

// Memory returns what a leaf refers to, and nil for every other node.
func (n *Node) Memory() *device.Memory { return n.memory }

// Scalar returns a node without axes. It fails if the value does not fit the dtype.
func Scalar(value dtype.Scalar, d dtype.DType) *Node {
	bits, err := value.As(d)
	if err != nil {
		return Fail(err)
	}
	return &Node{DType: d, kind: scalar, bits: bits}
}

// WeakScalar returns a scalar of its kind's default dtype, which [Node.Weak] can give another.
func WeakScalar(value dtype.Scalar) *Node {
	n := Scalar(value, value.Source.Kind().Default())
	if n.kind == failed {
		n = Scalar(value, dtype.Uint64)
	}
	return n.withDetail(detail{weak: &value})
}

// Uncapturable returns a scalar that makes a run fail with the given error if its stream captures.
func Uncapturable(scalar *Node, reason error) *Node {
	return scalar.clone().withDetail(detail{err: reason})
}

// Weak returns the value of a node made by [WeakScalar].
func (n *Node) Weak() (dtype.Scalar, bool) {
	if n.kind != scalar || n.detail == nil || n.detail.weak == nil {
		return dtype.Scalar{}, false
	}
	return *n.detail.weak, true
}

// Ramp returns the integers that a layout gives as positions: Offset plus each index times its
// stride. d is Int32 or Int64. It occupies no memory.
func Ramp(l layout.Layout, d dtype.DType) *Node { return &Node{Layout: l, DType: d, kind: ramp} }

// On returns n, to be run on the given stream, as is whatever is built from it.
func (n *Node) On(s *device.Stream) *Node {
	c := n.clone()
	c.stream, c.named = s, true
	return c
}

// Stream returns the stream named by [Node.On], else that of the first array that n reads, else nil.
func (n *Node) Stream() *device.Stream { return n.stream }

// WithReducedAxes returns n, marked as a reduction that has lost these axes of its input.
func (n *Node) WithReducedAxes(axes codegen.AxisSet) *Node {
	if n.reduced && n.reducedAxes == axes {
		return n
	}
	c := n.clone()
	c.reduced, c.reducedAxes = true, axes
	return c
}

// WithoutReducedAxes returns n, for an operation that is a reduction only on the inside.
func (n *Node) WithoutReducedAxes() *Node {
	c := n.clone()
	c.reduced = false
	return c
}

// ReducedAxes returns the axes of a [Reduce] or those given to [Node.WithReducedAxes], if there was either.
func (n *Node) ReducedAxes() (codegen.AxisSet, bool) { return n.reducedAxes, n.reduced }

// Call applies a function of one result to each element. The arguments have the function's dtypes
// and, unless raw, broadcast to shape.
func Call(fn *codegen.Func, shape []int, args ...*Node) *Node {
	return newNode(call, shape, soleResult(fn), args...).withFunc(fn)
}

// CallN is [Call] for a function with any number of results.
func CallN(fn *codegen.Func, shape []int, args ...*Node) []*Node {
	return results(Call(fn, shape, args...), fn)
}

// Cast converts elements as NumPy's astype does. It returns x itself if that has the dtype.
func Cast(x *Node, d dtype.DType) *Node {
	if x.DType == d || x.kind == failed {
		return x
	}
	return Call(codegen.Cast(x.DType, d), x.Shape, x)
}

// Reduce folds a function of one result over some axes of domain, to which the arguments broadcast
// unless raw. The axes are distinct and not negative, and the node keeps the slice. The result lacks them.
func Reduce(fn *codegen.Func, domain, axes []int, args ...*Node) *Node {
	shape := make([]int, 0, len(domain)-len(axes))
	for axis, extent := range domain {
		if !slices.Contains(axes, axis) {
			shape = append(shape, extent)
		}
	}
	if !slices.IsSorted(axes) {
		axes = slices.Sorted(slices.Values(axes))
	}
	n := newNode(reduce, shape, soleResult(fn), args...).withFunc(fn).withDetail(detail{domain: domain, axes: axes})
	if n.kind != failed {
		n.reduced, n.reducedAxes = true, codegen.AxisOf(axes...)
	}
	return n
}

// ReduceN is [Reduce] for a function with any number of results.
func ReduceN(fn *codegen.Func, domain, axes []int, args ...*Node) []*Node {
	return results(Reduce(fn, domain, axes, args...), fn)
}

// Scan folds a function of one result along an axis, in order, and gives each partial result. The
// arguments broadcast to shape unless raw.
func Scan(fn *codegen.Func, shape []int, axis int, args ...*Node) *Node {
	if shape[axis] == 1 {
		return Reduce(fn, shape, nil, args...).WithoutReducedAxes()
	}
	return newNode(scan, shape, fn.Out[0].DType, args...).withFunc(fn).withDetail(detail{axes: []int{axis}})
}

// Loop runs a function that is a whole kernel over shape. It returns the call itself, for its
// effects, and a node for each result, whose shapes are given because raw ones have their own.
func Loop(fn *codegen.Func, shape []int, resultShapes [][]int, args ...*Node) (effect *Node, out []*Node) {
	effect = newNode(loop, shape, dtype.Invalid, args...).withFunc(fn)
	for i, resultShape := range resultShapes {
		out = append(out, result(effect, i, resultShape, fn.Out[i].DType))
	}
	return effect, out
}

func soleResult(fn *codegen.Func) dtype.DType {
	if len(fn.Out) == 1 {
		return fn.Out[0].DType
	}
	return dtype.Invalid
}

func results(n *Node, fn *codegen.Func) []*Node {
	if len(fn.Out) == 1 {
		return []*Node{n}
	}
	out := make([]*Node, len(fn.Out))
	for i := range out {
		out[i] = result(n, i, n.Shape, fn.Out[i].DType)
	}
	return out
}

func result(n *Node, i int, shape []int, d dtype.DType) *Node {
	return newNode(pick, shape, d, n).withDetail(detail{axes: []int{i}})
}

// Join lays parts of one dtype end to end along an axis, to make the given shape. Each part is
// computed straight into its place.
func Join(shape []int, axis int, parts ...*Node) *Node {
	return newNode(join, shape, parts[0].DType, parts...).withDetail(detail{axes: []int{axis}})
}
