package plan

import (
	"math"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/internal/dtype"
)

// Gather reads x at computed indices: one Int32 or Int64 node for each axis of x, broadcasting to
// shape and always in range. An axis that is merely carried over is best given as a [Ramp].
func Gather(x *Node, shape []int, indices ...*Node) *Node {
	return newNode(gather, shape, x.DType, append([]*Node{x}, indices...)...)
}

var theAlarm = &Node{kind: alarm}

// Checked turns an index of any integer dtype into a position along an axis that is not empty, with
// a negative one counted from the end. One out of range gives 0, and marks what the run writes, so
// that reading it on the host is an error.
func Checked(index *Node, extent int) *Node {
	return checked(index, extent, codegen.IndexCheck{Wrap: true})
}

// CheckedOrSkip is [Checked], but an index out of range gives -1.
func CheckedOrSkip(index *Node, extent int, wrap bool) *Node {
	return checked(index, extent, codegen.IndexCheck{Wrap: wrap, Otherwise: -1})
}

func checked(index *Node, extent int, check codegen.IndexCheck) *Node {
	if index.kind == failed {
		return index
	}
	if check.From, check.To = index.DType, dtype.Int32; extent > math.MaxInt32 {
		check.To = dtype.Int64
	}
	return Call(check.Func(), index.Shape, index, Scalar(dtype.Int(extent), dtype.Int64), theAlarm)
}

// Scattering describes result[Indices...] = Value, at each point of Domain where Where holds.
type Scattering struct {
	How codegen.Combine
	// Shape is the result's, and Base what it holds beforehand. Without a Base, a new array holds
	// nothing in particular, and a [Root]'s Into is written in place.
	Shape []int
	Base  *Node
	// Value, Where and Indices broadcast to Domain. Where may be nil. Indices are as for [Gather], but
	// need be in range only where Where holds.
	Domain       []int
	Value, Where *Node
	Indices      []*Node
}

// Scatter returns the result of a scattering. Stores to one element happen in no particular order.
func Scatter(s Scattering) *Node {
	args := append([]*Node{s.Value}, s.Indices...)
	for _, optional := range []*Node{s.Where, s.Base} {
		if optional != nil {
			args = append(args, optional)
		}
	}
	return newNode(scatter, s.Shape, s.Value.DType, args...).
		withDetail(detail{domain: s.Domain, combine: s.How, based: s.Base != nil})
}

// WithAssignment returns n, which is not a leaf, with a way to assign to it: f is given a source of
// n's dtype that broadcasts to n's shape.
func (n *Node) WithAssignment(f func(source *Node) (Root, error)) *Node {
	c, d := n.clone(), detail{}
	if n.detail != nil {
		d = *n.detail
	}
	d.assign = f
	return c.withDetail(d)
}

// Assignment returns the function given to [Node.WithAssignment], or nil.
func (n *Node) Assignment() func(source *Node) (Root, error) {
	if n.detail == nil {
		return nil
	}
	return n.detail.assign
}
