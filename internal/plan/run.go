package plan

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/codegen"
	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/launch"
	"github.com/gonda/gonda/internal/layout"
)

// Root is a node to compute.
type Root struct {
	Node *Node
	// Into is the leaf to write, of the node's shape and dtype. If it is nil, [Run] sets Result to
	// new memory that holds the elements in C order.
	Into   *Node
	Result *device.Memory
	// ForHost says that Result is only going to be downloaded.
	ForHost bool
}

// A plan runs every graph that has its key. It holds no node and no memory.
type plan struct {
	key    []int
	device *device.Device
	steps  []step
	// temporaries holds the bytes of each slot after the graph's own.
	temporaries []int
	// revisited marks the slots that see more than a kernel's plain stores.
	revisited []bool
}

// A step is a kernel or a library call.
type step struct {
	name, schedule string
	program        *codegen.Program
	kernel         *launch.Kernel
	routine        Routine
	// operands are a routine's inputs, of which there are so many, and then its outputs.
	operands []operand
	inputs   int
	scalars  []int
	// born and dead list the temporaries that it is the first and the last to use.
	born, dead []int
	assigns    bool
}

type operand struct {
	slot int
	layout.Layout
	dtype dtype.DType
}

const (
	cachedPlans = 1024
	// maxCachedKey keeps the plans of huge expressions out of the cache.
	maxCachedKey = 8 << 10
	// So many results of up to landingBytes are written straight to the host, which spares them a copy.
	maxLandings, landingBytes = 8, 1 << 10
)

var plans, _ = lru.New[uint64, *plan](cachedPlans) // fails only for a size below 1

// forcedTarget lets tests run any schedule on any device.
var forcedTarget atomic.Pointer[codegen.Target]

// ForceTarget plans for t, whatever the device, until restore is called.
func ForceTarget(t codegen.Target) (restore func()) {
	previous := forcedTarget.Swap(&t)
	return func() { forcedTarget.Store(previous) }
}

func targetOf(d *device.Device) codegen.Target {
	if forced := forcedTarget.Load(); forced != nil {
		return *forced
	}
	p := d.Properties()
	if p.SerialThreads {
		return codegen.Target{Threads: p.Multiprocessors * codegen.MaxBlockThreads, Serial: true}
	}
	return codegen.Target{Threads: p.Multiprocessors * p.MaxThreadsPerMultiprocessor}
}

// streamOf returns the stream named by On, else a destination's, else an operand's, else the default.
func streamOf(roots []Root) (*device.Stream, error) {
	var destination, operand *device.Stream
	for _, r := range roots {
		if r.Node.named {
			return r.Node.stream, nil
		}
		if r.Into != nil && destination == nil {
			destination = r.Into.stream
		}
		if operand == nil {
			operand = r.Node.stream
		}
	}
	if destination != nil {
		return destination, nil
	}
	if operand != nil {
		return operand, nil
	}
	return device.DefaultStream()
}

// Run queues the work for some roots. Every read precedes every write to an Into.
func Run(roots []Root) error {
	g, err := newGraph(roots)
	defer g.release()
	if err != nil {
		return err
	}
	stream, err := streamOf(roots)
	if err != nil {
		return err
	}
	if g.uncaptured != nil && stream.Capturing() {
		return g.uncaptured
	}
	if err := g.checkFresh(); err != nil {
		return err
	}
	held, err := g.retain()
	defer func() {
		for i := range g.operands[:held] {
			if o := &g.operands[i]; o.Memory != nil && o.Mode != device.Init {
				o.Memory.Release()
			}
		}
	}()
	if err != nil {
		return err
	}
	p, err := planFor(g, roots, stream.Device())
	if err != nil {
		return err
	}
	return p.run(g, roots, stream)
}

// retain keeps the caller's arrays from being freed under the run, and returns how many operands it covered.
func (g *graph) retain() (int, error) {
	for i := range g.operands {
		if o := &g.operands[i]; o.Memory != nil {
			if err := o.Memory.Retain(); err != nil {
				return i, fmt.Errorf("an array of shape %s: %w", layout.Format(o.Region.Shape), err)
			}
		}
	}
	return len(g.operands), nil
}

func planFor(g *graph, roots []Root, d *device.Device) (*plan, error) {
	t := targetOf(d)
	if g.put(t.Threads); t.Serial {
		g.put(0)
	}
	hash := hashOf(g.key[g.hashed:], g.hash+addressOf(d))
	if p, ok := plans.Get(hash); ok && p.device == d && slices.Equal(p.key, g.key) {
		return p, nil
	}
	p := newPlan(g, roots, t)
	if err := p.compile(d); err != nil {
		return nil, err
	}
	if len(g.key) <= maxCachedKey {
		p.key = slices.Clone(g.key)
		plans.Add(hash, p)
	}
	return p, nil
}

func newPlan(g *graph, roots []Root, t codegen.Target) *plan {
	cuts := cut(g, roots, t)
	p := &plan{temporaries: cuts.temporaries, revisited: make([]bool, len(g.operands)+len(cuts.temporaries))}
	last := map[int]int{}
	for i, u := range cuts.units {
		s, slots := cuts.step(u, p.revisited)
		for _, slot := range slots {
			if slot < len(g.operands) {
				continue
			}
			if _, seen := last[slot]; !seen {
				s.born = append(s.born, slot)
			}
			last[slot] = i
		}
		p.steps = append(p.steps, s)
	}
	for slot, i := range last {
		p.steps[i].dead = append(p.steps[i].dead, slot)
	}
	return p
}

// step finishes a unit, returns the slots that it uses, and marks those that it revisits.
func (p *planner) step(u *unit, revisited []bool) (s step, slots []int) {
	s.assigns = u.assigns
	if u.alone >= 0 && p.items[u.alone].kind == library {
		it := p.items[u.alone]
		s.routine, s.name, s.schedule = it.detail.routine, it.detail.routine.Name(), "library call"
		for _, input := range u.inputs {
			s.operands = append(s.operands, operand{input.from.slot, input.from.Layout, p.items[input.item].DType})
		}
		s.inputs = len(s.operands)
		for result, out := range u.stores {
			s.operands = append(s.operands, operand{out.to.slot, out.to.Layout, it.detail.outputs[result].DType})
		}
		for _, arg := range p.argsOf(u.alone)[s.inputs:][:it.detail.scalars] {
			s.scalars = append(s.scalars, p.items[arg].slot)
		}
		for _, o := range s.operands {
			slots, revisited[o.slot] = append(slots, o.slot), true
		}
		return s, slots
	}
	k, schedule := p.lower(u)
	s.program, s.name, s.schedule = codegen.Emit(k, schedule), k.Name(), schedule.String()
	for _, v := range k.Of(codegen.Load, codegen.Store, codegen.Raw) {
		slots = append(slots, v.Slot)
		revisited[v.Slot] = revisited[v.Slot] || v.Kind != codegen.Store || v.Combine != codegen.Overwrite
	}
	return s, slots
}

// compile readies the plan's kernels, in parallel.
func (p *plan) compile(d *device.Device) error {
	p.device = d
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range p.steps {
		if s := &p.steps[i]; s.program != nil {
			group.Go(func() (err error) {
				s.kernel, err = launch.Compile(d, s.program)
				s.program = nil
				return err
			})
		}
	}
	return group.Wait()
}

func (p *plan) run(g *graph, roots []Root, stream *device.Stream) (err error) {
	own := len(g.operands)
	for range p.temporaries {
		extend(&g.operands)
	}
	allocate := func(slot, bytes int, forHost bool) (err error) {
		o := &g.operands[slot]
		if o.Mode = device.Init; forHost && bytes <= landingBytes && len(roots) <= maxLandings && !p.revisited[slot] {
			o.Memory, err = stream.AllocLanding(bytes)
		} else {
			o.Memory, err = stream.Alloc(bytes)
		}
		return err
	}
	var distrust []func()
	defer func() {
		if err == nil {
			return
		}
		for _, undo := range distrust {
			undo()
		}
		for i := range g.operands {
			if o := &g.operands[i]; o.Mode == device.Init && o.Memory != nil {
				o.Memory.Free()
			}
		}
	}()
	for i, r := range roots {
		if r.Into == nil && r.Node.kind != loop {
			if err := allocate(g.leaves+i, layout.Size(r.Node.Shape)*r.Node.DType.Size(), r.ForHost); err != nil {
				return err
			}
		}
	}
	if g.alarm >= 0 {
		alarm, queued, err := stream.Alarm()
		if err != nil {
			return err
		}
		g.operands[g.alarm].Memory = alarm
		defer func() {
			queued()
			g.operands[g.alarm].Memory = nil
		}()
	}
	// Another goroutine may write an input at any time, so the reads are checked again once they are
	// queued, or before the run's own writes make them stale.
	checked := false
	for i := range p.steps {
		s := &p.steps[i]
		for _, slot := range s.born {
			if err := allocate(slot, p.temporaries[slot-own], false); err != nil {
				return err
			}
		}
		if s.assigns && !checked {
			if checked, err = true, g.checkFresh(); err != nil {
				return err
			}
			if !stream.Capturing() {
				distrust = g.trustOverwritten(roots)
			}
		}
		if err := s.run(g, stream); err != nil {
			return fmt.Errorf("running %s: %w", s.name, err)
		}
		for _, slot := range s.dead {
			g.operands[slot].Memory.Free()
		}
	}
	if !checked {
		if err := g.checkFresh(); err != nil {
			return err
		}
	}
	for i := range roots {
		if roots[i].Into == nil {
			roots[i].Result = g.operands[g.leaves+i].Memory
		}
	}
	return nil
}

// trustOverwritten forgets the bad indices behind the destinations that owe nothing to their old contents.
// It returns the functions that undo that.
func (g *graph) trustOverwritten(roots []Root) (undo []func()) {
	for i, r := range roots {
		keeps := g.items[g.callOf(g.roots[i])].kind
		if r.Into != nil && keeps != scatter && keeps != loop && !slices.ContainsFunc(g.clashes, func(c clash) bool { return c.root == i }) {
			if f := r.Into.memory.Trust(r.Into.region()); f != nil {
				undo = append(undo, f)
			}
		}
	}
	return undo
}

func (s *step) run(g *graph, stream *device.Stream) error {
	if s.routine == nil {
		return s.kernel.Launch(stream, g.operands, g.scalars)
	}
	views := make([]cuda.View, len(s.operands))
	for i, o := range s.operands {
		whole := &g.operands[o.slot]
		views[i] = cuda.View{
			Memory: (*cuda.Memory)(whole.Memory), DType: o.dtype,
			Shape: o.Shape, Strides: o.Strides, Offset: whole.Region.Offset + o.Offset,
		}
	}
	c := Invocation{Stream: (*cuda.Stream)(stream), In: views[:s.inputs], Out: views[s.inputs:]}
	for _, slot := range s.scalars {
		c.Scalars = append(c.Scalars, g.scalars[slot])
	}
	return s.routine.Run(&c)
}
