package plan

import (
	"slices"

	"github.com/gonda/gonda/codegen"
)

// Repeatable reports whether n has the same bits in every run that computes it. Floats that are
// folded do not, since their order follows the schedule, and that follows the rest of the run.
func (n *Node) Repeatable() bool { return !n.varies(map[*Node]bool{}) }

func (n *Node) varies(seen map[*Node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	folds := n.kind == reduce || n.kind == scan || n.kind == scatter && n.detail.combine == codegen.Accumulate
	return n.kind == loop || folds && n.DType.IsInexact() || slices.ContainsFunc(n.edges, func(e edge) bool {
		return folds && e.node.DType.IsInexact() || e.node.varies(seen)
	})
}
