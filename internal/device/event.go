package device

import (
	"time"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// Event marks a point in a stream.
type Event struct {
	drv     driver.Event
	handle  *Memory
	options driver.EventOptions
}

// NewEvent makes an event.
func (d *Device) NewEvent(options driver.EventOptions) (*Event, error) {
	if options.Timing && options.Interprocess {
		return nil, errs.New(errs.Value, "an interprocess event cannot keep time")
	}
	return d.newEvent(options, func(drv driver.Device) (driver.Event, error) { return drv.NewEvent(options) })
}

// ImportEvent opens an event that another process has exported.
func (d *Device) ImportEvent(handle driver.IPCHandle) (*Event, error) {
	return d.newEvent(driver.EventOptions{}, func(drv driver.Device) (driver.Event, error) { return drv.ImportEvent(handle) })
}

func (d *Device) newEvent(options driver.EventOptions, create func(driver.Device) (driver.Event, error)) (*Event, error) {
	drv, handle, err := newHandle(d, "event", create)
	if err != nil {
		return nil, err
	}
	return &Event{drv, handle, options}, nil
}

// Valid reports whether e came from this package, as opposed to being nil or zero.
func (e *Event) Valid() bool { return e != nil && e.handle != nil }

// Device returns the event's device.
func (e *Event) Device() *Device { return e.handle.stream.device }

// Use calls f with the driver's event, which stays open meanwhile.
func (e *Event) Use(f func(driver.Event) error) error {
	return e.handle.retained(func() error { return e.Device().noteFault(f(e.drv)) })
}

// Record moves the event to the end of the stream's queued work.
func (s *Stream) Record(e *Event) error {
	if e.Device() != s.device {
		return errs.New(errs.Device, "the event is on %v, but the stream is on %v", e.Device(), s.device)
	}
	return s.withEvent(e, "recording an event", driver.Stream.Record)
}

// Wait holds the stream's later work back until the event's latest record has passed.
func (s *Stream) Wait(e *Event) error {
	if e.Device().kind != s.device.kind {
		return errs.New(errs.Device, "a stream on %v cannot wait for an event on %v", s.device, e.Device())
	}
	return s.withEvent(e, "waiting for an event", driver.Stream.Wait)
}

// withEvent does not track the event, since the driver lets queued work outlive one.
func (s *Stream) withEvent(e *Event, action string, work func(driver.Stream, driver.Event) error) error {
	if err := s.Running(action); err != nil {
		return err
	}
	return e.Use(func(event driver.Event) error {
		return s.queue(nil, nil, strict, func(drv driver.Stream) error { return work(drv, event) })
	})
}

// Synchronize waits for the event's latest record.
func (e *Event) Synchronize() error {
	counts.syncs.Add(1)
	return e.Use(driver.Event.Synchronize)
}

// Since waits for both events and returns the time between them.
func (e *Event) Since(start *Event) (elapsed time.Duration, err error) {
	if !e.options.Timing || !start.options.Timing {
		return 0, errs.New(errs.Value, "elapsed time needs two events made with Timing")
	}
	if e.Device() != start.Device() {
		return 0, errs.New(errs.Device, "the events are on %v and %v", start.Device(), e.Device())
	}
	for _, event := range []*Event{start, e} {
		if err := event.Synchronize(); err != nil {
			return 0, err
		}
	}
	err = start.Use(func(first driver.Event) error {
		return e.Use(func(second driver.Event) error {
			elapsed, err = second.Since(first)
			return err
		})
	})
	return elapsed, err
}

// Export names the event for another process.
func (e *Event) Export() (handle driver.IPCHandle, err error) {
	if !e.options.Interprocess {
		return handle, errs.New(errs.Value, "only an event made with Interprocess can be shared with another process")
	}
	err = e.Use(func(drv driver.Event) error {
		handle, err = drv.Export()
		return err
	})
	return handle, err
}

// Close gives the event up. Queued records and waits still take effect.
func (e *Event) Close() { e.handle.Free() }
