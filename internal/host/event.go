package host

import (
	"sync/atomic"
	"time"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

type event struct {
	device *device
	handle uintptr
	timing bool
	latest atomic.Pointer[record]
}

// A record is a point in a running stream, or else in a capture.
type record struct {
	mark     mark
	time     time.Time // valid once mark has passed
	captured capturePoint
}

func (d *device) NewEvent(options driver.EventOptions) (driver.Event, error) {
	if options.Interprocess {
		return nil, errSharing
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return &event{device: d, handle: newHandle(), timing: options.Timing}, nil
}

func (s *stream) Record(recorded driver.Event) error {
	e, ok := recorded.(*event)
	if !ok || e.device != s.device {
		return errs.New(errs.Device, "an event can be recorded only on a stream of its own device")
	}
	err := s.device.Err()
	if err != nil {
		return err
	}
	r := &record{captured: s.capturePoint()}
	if r.captured.capture == nil {
		if r.mark, err = s.enqueue(func() { r.time = time.Now() }); err != nil {
			return err
		}
	}
	e.latest.Store(r)
	return nil
}

func (s *stream) Wait(awaited driver.Event) error {
	e, ok := awaited.(*event)
	if !ok {
		return errs.New(errs.Device, "the event belongs to another driver")
	}
	r := e.latest.Load()
	if err := s.device.Err(); err != nil || r == nil {
		return err
	}
	if r.captured.capture != nil {
		return s.join(r.captured)
	}
	if err := s.refuseInCapture("a captured stream waited for an event recorded outside its capture"); err != nil {
		return err
	}
	_, err := s.enqueue(nil, r.mark)
	return err
}

// observe returns the latest record, or nil if there is none.
func (e *event) observe() (*record, error) {
	r := e.latest.Load()
	if r == nil || r.captured.capture == nil {
		return r, nil
	}
	e.device.mutex.Lock()
	defer e.device.mutex.Unlock()
	return nil, r.captured.capture.invalidate("an event recorded in a capture was waited for, queried or timed")
}

func (e *event) Done() (bool, error) {
	r, err := e.observe()
	done := r == nil || r.mark.passed()
	if err == nil {
		err = e.device.Err()
	}
	return done && err == nil, err
}

func (e *event) Synchronize() error {
	r, err := e.observe()
	if err != nil {
		return err
	}
	if r != nil {
		waitFor(r.mark)
	}
	return e.device.Err()
}

func (e *event) passedAt() (time.Time, error) {
	r, err := e.observe()
	switch {
	case err != nil:
		return time.Time{}, err
	case !e.timing:
		return time.Time{}, errs.New(errs.Value, "the event was made without timing")
	case r == nil:
		return time.Time{}, errs.New(errs.Value, "the event was never recorded")
	case !r.mark.passed():
		return time.Time{}, errs.New(errs.Value, "the event has not passed yet")
	}
	return r.time, e.device.Err()
}

func (e *event) Since(start driver.Event) (time.Duration, error) {
	first, ok := start.(*event)
	if !ok || first.device != e.device {
		return 0, errs.New(errs.Device, "the events belong to different devices")
	}
	from, err := first.passedAt()
	if err != nil {
		return 0, err
	}
	to, err := e.passedAt()
	if err != nil {
		return 0, err
	}
	return to.Sub(from), nil
}

func (*event) Export() (driver.IPCHandle, error) { return driver.IPCHandle{}, errSharing }

func (e *event) Handle() uintptr { return e.handle }

func (*event) Close() error { return nil }
