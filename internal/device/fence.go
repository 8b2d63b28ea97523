package device

import "github.com/gonda/gonda/internal/driver"

// A Fence stands for the work that a stream had when the fence was made. A stream that touches
// another's memory waits for all that the other has queued; after Wait, it need not wait at all for
// memory that was last used before the fence. That lets copies overlap later kernels.
type Fence struct {
	event *Event
	work  use
}

// Fence marks the work queued so far. The caller closes the fence.
func (s *Stream) Fence() (*Fence, error) {
	s = s.Current()
	event, err := s.device.NewEvent(driver.EventOptions{Blocking: true})
	if err != nil {
		return nil, err
	}
	f := &Fence{event, use{s.line, s.line.queued.Load()}}
	if err := s.Record(event); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Wait blocks until the work is over.
func (f *Fence) Wait() error {
	if err := f.event.Synchronize(); err != nil {
		return err
	}
	for finished := &f.work.line.finished; ; {
		if old := finished.Load(); old >= f.work.number || finished.CompareAndSwap(old, f.work.number) {
			return nil
		}
	}
}

// Close gives the fence up.
func (f *Fence) Close() { f.event.Close() }
