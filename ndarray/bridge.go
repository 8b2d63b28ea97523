package ndarray

import (
	"github.com/gonda/gonda/internal/bridge"
	"github.com/gonda/gonda/internal/plan"
)

func init() {
	bridge.Node = func(operand any) *plan.Node { return exprOf(operand).node() }
	bridge.Expr = func(n *plan.Node) any { return Expr{n} }
}
