package device

import (
	"fmt"

	"github.com/gonda/gonda/internal/driver"
)

// Launch queues a kernel. It checks that every Memory is on this device and not freed, orders the
// kernel after conflicting work on other streams, and logs the writes. It keeps neither uses nor
// args, but does keep the slices of written Regions.
func (s *Stream) Launch(k *Kernel, config *driver.LaunchConfig, args []byte, uses []Access) error {
	s = s.Current()
	launch := func(drv driver.Stream) error {
		// The copies let the caller's arguments stay on its stack.
		t := s.line
		t.config, t.args = *config, append(t.args[:0], args...)
		if err := drv.Launch(k.drv, &t.config, t.args); err != nil {
			return fmt.Errorf("launching kernel %s: %w", k.name, err)
		}
		return nil
	}
	// A kernel's first launch may take memory for its code and its threads' stacks.
	return s.device.withRoom(func() error { return s.run(k.name, uses, k.module.handle, strict, launch) })
}

// Submit is Launch for a library call. work has the stream's turn, so it must not queue anything through s.
// If it fails with errs.OutOfMemory it is called again once the pools have made room, so it must not
// fail that way after it has queued something that cannot be repeated.
func (s *Stream) Submit(uses []Access, work func(driver.Stream) error) error {
	return s.device.withRoom(func() error { return s.SubmitOnce(uses, work) })
}

// SubmitOnce is Submit for work that must not be called again.
func (s *Stream) SubmitOnce(uses []Access, work func(driver.Stream) error) error {
	return s.Current().run("(library call)", uses, nil, strict, work)
}

// run queues work that is counted, profiled and blamed for faults under a name.
func (s *Stream) run(name string, uses []Access, handle *Memory, spared leniency, work func(driver.Stream) error) error {
	d := s.device
	err := s.queue(uses, handle, spared, func(drv driver.Stream) error {
		counts.launches.Add(1)
		if p := d.profile.Load(); p != nil && s.capture == nil {
			return p.measure(d, name, drv, work)
		}
		return work(drv)
	})
	if err == nil && d.settings.DebugSync && s.capture == nil {
		if err = s.line.synchronize(); err != nil {
			return fmt.Errorf("running kernel %s: %w", name, err)
		}
	}
	return err
}
