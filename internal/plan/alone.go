package plan

import (
	"slices"

	"github.com/gonda/gonda/internal/layout"
)

// runsAlone reports whether a node has a unit to itself, and leaves its results in memory.
func (n *Node) runsAlone() bool { return n.kind == library || n.kind == loop || n.kind == scatter }

// callOf returns the item of which i is a result, which is i itself unless it picks one of several.
func (g *graph) callOf(i int) int {
	if g.items[i].kind == pick {
		return g.argsOf(i)[0]
	}
	return i
}

// visitMade finds the place for one result of an item that runs alone.
func (p *planner) visitMade(i int) {
	if only := p.targets[i]; len(only) == 1 && len(p.uses[i]) == 0 && p.writesDirectly(i, only[0]) {
		p.placeResult(i, only[0])
	} else {
		home := p.home(i)
		p.storeTargets(i)
		p.loadAll(i, home.place)
		p.placeResult(i, home)
	}
	if p.callOf(i) == i {
		p.visitAlone(i)
	}
}

// writesDirectly reports whether such a result can be put straight into a target.
func (p *planner) writesDirectly(i int, to target) bool {
	call := p.callOf(i)
	it := p.items[call]
	switch {
	case !to.IsContiguous() && (it.kind == library || it.kind == loop && !slices.Contains(p.roots, call)):
		return false
	case !p.assigned(to.slot):
		return true
	case it.kind == library && !isDirect(it.detail.routine):
		return false
	case it.kind != loop && it.detail.based:
		return p.isDestination(p.baseOf(call), to)
	}
	// A unit that writes the caller's arrays runs last, when its other results would come too late.
	return len(p.outputsOf(call)) == 1 || slices.Contains(p.roots, call)
}

func isDirect(r Routine) bool {
	_, direct := r.(Direct)
	return direct
}

func (p *planner) baseOf(i int) int { return p.argsOf(i)[len(p.argsOf(i))-1] }

// isDestination reports whether an item is a leaf with just the elements of a target.
func (p *planner) isDestination(i int, to target) bool {
	it, whole := p.items[i], p.operands[to.slot]
	to.Offset += whole.Region.Offset
	return it.kind == leaf && it.memory == whole.Memory && it.DType.Size() == whole.Region.ItemSize && it.Equal(to.Layout)
}

// outputsOf describes the results of an item that runs alone. A loop's raw ones may have other shapes.
func (p *planner) outputsOf(i int) []Output {
	switch it := p.items[i]; it.kind {
	case library:
		return it.detail.outputs
	case loop:
		outputs := make([]Output, len(it.fn.Out))
		for result, out := range it.fn.Out {
			outputs[result] = Output{it.Shape, out.DType}
		}
		return outputs
	default:
		return []Output{{it.Shape, it.DType}}
	}
}

func (p *planner) placeResult(i int, home target) {
	call, result := p.callOf(i), 0
	if call != i {
		result = p.items[i].detail.axes[0]
	}
	if p.homes[call] == nil {
		p.homes[call] = make([]*target, len(p.outputsOf(call)))
	}
	p.homes[call][result] = &home
}

// visitAlone makes the unit of an item whose results have been placed.
func (p *planner) visitAlone(i int) {
	it, homes := p.items[i], p.homes[i]
	wanted := slices.ContainsFunc(homes, func(home *target) bool { return home != nil && layout.Size(home.Shape) > 0 })
	if !wanted && !slices.Contains(p.roots, i) || p.traits[i].size == 0 {
		return
	}
	shape, args := it.Shape, p.argsOf(i)
	if it.kind == scatter {
		shape = it.detail.domain
	}
	if it.kind != loop && it.detail.based {
		args = args[:len(args)-1]
	}
	// In one of the caller's arrays, the base is there already.
	copiesBase := len(args) < len(p.argsOf(i)) && !p.assigned(homes[0].slot)
	if layout.Size(shape) == 0 {
		if copiesBase {
			p.targets[p.baseOf(i)] = append(p.targets[p.baseOf(i)], *homes[0])
		}
		return
	}
	u := p.newUnit(shape, false)
	u.alone = i
	for result, out := range p.outputsOf(i) {
		home := homes[result]
		if home == nil {
			unwanted := p.scratch(out.Shape, out.DType) // it is written all the same
			home = &unwanted
		}
		home.madeBy(u)
		u.assigns = u.assigns || p.assigned(home.slot)
		u.stores = append(u.stores, store{to: home.place, at: u.origin})
	}
	if copiesBase {
		start := readable(target{place: homes[0].place})
		u.need(start.product)
		start.overwritten = true
		p.targets[p.baseOf(i)] = append(p.targets[p.baseOf(i)], start)
	}
	p.wantInputs(u, args)
}

func (p *planner) wantInputs(u *unit, args []int) {
	it := p.items[u.alone]
	want := func(arg int) *use { return p.want(u, arg, broadcastAt(u.origin, p.items[arg].Shape), false) }
	switch it.kind {
	case scatter:
		indices := args[1:][:len(it.Shape)]
		u.stores[0].use, u.stores[0].at = want(args[0]), p.indicesFrom(u, indices, u.origin, false)
		for _, where := range args[1+len(indices):] {
			u.inputs = append(u.inputs, want(where))
		}
	case library:
		for _, arg := range args[:it.inputCount()] {
			u.inputs = append(u.inputs, p.wantWhole(u, arg, it.detail.routine.Accepts))
		}
	default:
		for _, arg := range args {
			if p.items[arg].kind == scalar {
				u.inputs = append(u.inputs, want(arg))
			} else {
				u.inputs = append(u.inputs, p.wantWhole(u, arg, nil))
			}
		}
	}
}
