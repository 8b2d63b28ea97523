package plan

import (
	"fmt"
	"strings"
)

// Explanation describes how some results would be computed.
type Explanation struct {
	// Steps are in the order in which they run. Each is one launch.
	Steps []ExplainedStep
	// TemporaryBytes is the most memory held at once, besides the inputs and the results.
	TemporaryBytes int
}

// ExplainedStep is a generated kernel or a library call.
type ExplainedStep struct {
	// Name lists its first few operations.
	Name string
	// Schedule says how it is spread over threads.
	Schedule string
	// Source is the CUDA C of a kernel, and is empty for a library call.
	Source string
}

// Explain plans what [Run] would do, and compiles nothing.
func Explain(roots []Root) (*Explanation, error) {
	g, err := newGraph(roots)
	defer g.release()
	if err != nil {
		return nil, err
	}
	stream, err := streamOf(roots)
	if err != nil {
		return nil, err
	}
	p := newPlan(g, roots, targetOf(stream.Device()))
	e, held := new(Explanation), 0
	for _, s := range p.steps {
		step, scratch := ExplainedStep{Name: s.name, Schedule: s.schedule}, 0
		if s.program != nil {
			step.Source, scratch = s.program.Source, s.program.ScratchBytes
		}
		for _, slot := range s.born {
			held += p.temporaries[slot-len(g.operands)]
		}
		e.Steps, e.TemporaryBytes = append(e.Steps, step), max(e.TemporaryBytes, held+scratch)
		for _, slot := range s.dead {
			held -= p.temporaries[slot-len(g.operands)]
		}
	}
	return e, nil
}

// String gives a line for each step, and one for the temporaries.
func (e *Explanation) String() string {
	if e == nil {
		return "<nil>"
	}
	var text strings.Builder
	for i, s := range e.Steps {
		fmt.Fprintf(&text, "%d. %s (%s)\n", i+1, s.Name, s.Schedule)
	}
	fmt.Fprintf(&text, "%d bytes of temporaries", e.TemporaryBytes)
	return text.String()
}
