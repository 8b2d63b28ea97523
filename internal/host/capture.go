package host

import (
	"slices"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// A capture collects the work of its origin, and of the streams that have joined it by waiting for its events.
// It is guarded by the device's mutex.
type capture struct {
	origin *stream
	nodes  []node
	broken error
	ended  bool
}

// A capturePoint is a place in a capture: new work there follows the nodes in frontier, which is never modified.
type capturePoint struct {
	capture  *capture
	frontier []int
}

// invalidate makes EndCapture fail, as CUDA does after any call that a capture forbids.
func (c *capture) invalidate(cause string) error {
	err := errs.New(errs.Value, "%s", cause)
	if c.broken == nil {
		c.broken = errs.New(errs.Value, "the capture is invalid: %s", cause)
	}
	return err
}

func (s *stream) capturePoint() capturePoint {
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	return s.capturing
}

func (s *stream) isCapturing() bool { return s.capturePoint().capture != nil }

func (s *stream) refuseInCapture(cause string) error {
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	if c := s.capturing.capture; c != nil {
		return c.invalidate(cause)
	}
	return nil
}

func (s *stream) BeginCapture() error {
	if s == s.device.null {
		return unsupported("capturing the null stream")
	}
	if err := s.device.Err(); err != nil {
		return err
	}
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	if s.capturing.capture != nil {
		return errs.New(errs.Value, "the stream is already being captured")
	}
	s.capturing = capturePoint{capture: &capture{origin: s}}
	return nil
}

func (s *stream) captureOperation(op operation) (captured bool, err error) {
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	c := s.capturing.capture
	if c == nil {
		return false, nil
	}
	c.nodes = append(c.nodes, node{op, s.capturing.frontier})
	s.capturing.frontier = []int{len(c.nodes) - 1}
	return true, c.broken
}

// join makes the stream's next work follow a point in a capture.
func (s *stream) join(point capturePoint) error {
	c := point.capture
	if c.origin.device != s.device {
		return unsupported("a capture that spans devices")
	}
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	switch own := s.capturing.capture; {
	case c.ended:
		return errs.New(errs.Value, "the event was last recorded in a capture that has ended")
	case s == s.device.null:
		return c.invalidate("the null stream waited for an event recorded in a capture")
	case own != nil && own != c:
		const cause = "a captured stream waited for an event of another capture"
		_ = own.invalidate(cause)
		return c.invalidate(cause)
	}
	frontier := slices.Concat(s.capturing.frontier, point.frontier)
	slices.Sort(frontier)
	s.capturing = capturePoint{c, slices.Compact(frontier)}
	return c.broken
}

// joined reports whether every node precedes the origin's present point.
func (c *capture) joined() bool {
	followed := make([]bool, len(c.nodes))
	for _, n := range append(slices.Clip(c.nodes), node{after: c.origin.capturing.frontier}) {
		for _, i := range n.after {
			followed[i] = true
		}
	}
	return !slices.Contains(followed, false)
}

func (s *stream) EndCapture() (driver.Graph, error) {
	d := s.device
	d.mutex.Lock()
	defer d.mutex.Unlock()
	c := s.capturing.capture
	switch {
	case c == nil:
		return nil, errs.New(errs.Value, "the stream is not being captured")
	case c.origin != s:
		s.capturing = capturePoint{}
		return nil, c.invalidate("a capture must end on the stream that began it")
	case !c.joined():
		_ = c.invalidate("a stream that joined it has work that the first stream never waited for")
	}
	for member := range d.streams {
		if member.capturing.capture == c {
			member.capturing = capturePoint{}
		}
	}
	nodes := c.nodes
	c.nodes, c.ended = nil, true
	if c.broken != nil {
		return nil, c.broken
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return &graph{d, nodes}, nil
}
