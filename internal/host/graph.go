package host

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

type node struct {
	operation
	// after lists earlier nodes, so the order of capture is a valid order to run in.
	after []int
}

type graph struct {
	device *device
	nodes  []node
}

func (g *graph) Instantiate(driver.GraphOptions) (driver.GraphExec, error) {
	if err := g.device.Err(); err != nil {
		return nil, err
	}
	return &graphExec{device: g.device, nodes: g.nodes}, nil
}

func (g *graph) DOT() (string, error) {
	var dot strings.Builder
	dot.WriteString("digraph dot {\n")
	for i, n := range g.nodes {
		fmt.Fprintf(&dot, "  node%d [label=%q];\n", i, strings.TrimSpace(n.kind+" "+n.name))
		for _, earlier := range n.after {
			fmt.Fprintf(&dot, "  node%d -> node%d;\n", earlier, i)
		}
	}
	dot.WriteString("}\n")
	return dot.String(), nil
}

func (*graph) Close() error { return nil }

type graphExec struct {
	device *device
	mutex  sync.Mutex
	nodes  []node
	// CUDA runs one launch of a graph at a time, whatever their streams.
	lastLaunch []mark
}

func (e *graphExec) Update(from driver.Graph) error {
	g, ok := from.(*graph)
	if !ok || g.device != e.device {
		return errs.New(errs.Device, "the graphs belong to different devices")
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	sameShape := func(a, b node) bool { return a.kind == b.kind && slices.Equal(a.after, b.after) }
	if !slices.EqualFunc(e.nodes, g.nodes, sameShape) {
		return errs.New(errs.Value, "cannot update a graph from one of another shape")
	}
	e.nodes = g.nodes
	return nil
}

func (*graphExec) Close() error { return nil }

func (s *stream) LaunchGraph(launched driver.GraphExec) error {
	d := s.device
	e, ok := launched.(*graphExec)
	if !ok || e.device != d {
		return errs.New(errs.Device, "the graph belongs to another device")
	}
	if err := d.Err(); err != nil {
		return err
	}
	if err := s.refuseInCapture("a graph was launched on a stream that was being captured"); err != nil {
		return err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	nodes := e.nodes
	done, err := s.enqueue(func() {
		for _, n := range nodes {
			d.execute(n.operation)
		}
	}, e.lastLaunch...)
	if err == nil {
		e.lastLaunch = []mark{done}
	}
	return err
}
