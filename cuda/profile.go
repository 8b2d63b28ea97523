package cuda

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// Profile has an attached profiler collect during work and what it queues, as for
// "nsys profile --capture-range=cudaProfilerApi". Without a profiler it only runs work.
func (d *Device) Profile(work func() error) error {
	if work == nil {
		return unmade("function")
	}
	return d.use(func(drv driver.Device) (err error) {
		if err := drv.Profile(true); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, drv.Synchronize(), drv.Profile(false)) }()
		return work()
	})
}

// Range opens a named NVTX range on a profiler's timeline, and returns the function that ends it.
// It does nothing where the NVTX library is missing.
func (d *Device) Range(name string) (end func()) {
	end = func() {}
	_ = d.use(func(drv driver.Device) error { // A device that does not work has no timeline.
		end = sync.OnceFunc(drv.Range(name))
		return nil
	})
	return end
}

// Timing is the device time of one run of some work.
type Timing struct{ Min, Median, Max time.Duration }

// Time calls work so many times, and measures with events how long s takes over what each call queues.
// The first run may include compiling, which the median of several leaves out.
func (s *Stream) Time(runs int, work func() error) (Timing, error) {
	if runs < 1 || work == nil {
		return Timing{}, errs.New(errs.Value, "timing needs a function and at least one run")
	}
	times, err := get(s, func(s *device.Stream) ([]time.Duration, error) { return s.Time(runs, work) })
	if err != nil {
		return Timing{}, err
	}
	slices.Sort(times)
	return Timing{Min: times[0], Median: times[(runs-1)/2], Max: times[runs-1]}, nil
}

// KernelTime is the device time that the launches of one kernel took.
type KernelTime struct {
	// Name is the kernel's, or "(library call)" or "(graph)".
	Name     string
	Launches int
	Total    time.Duration
}

// KernelTimes lists kernels from the dearest down. It prints as a table.
type KernelTimes []KernelTime

// TimeKernels calls work, and returns the time of all launches on the device meanwhile, from any
// goroutine. Each launch is timed between two events, which slows the launching down.
func (d *Device) TimeKernels(work func() error) (KernelTimes, error) {
	if work == nil {
		return nil, unmade("function")
	}
	times, err := get(d, func(d *device.Device) ([]device.KernelTime, error) { return d.TimeKernels(work) })
	var table KernelTimes
	for _, t := range times {
		table = append(table, KernelTime(t))
	}
	return table, err
}

func (times KernelTimes) String() string {
	const row = "%12v %9v %12v  %s\n"
	var table strings.Builder
	fmt.Fprintf(&table, row, "total", "launches", "each", "kernel")
	for _, t := range times {
		fmt.Fprintf(&table, row, t.Total, t.Launches, t.Total/time.Duration(max(t.Launches, 1)), t.Name)
	}
	return table.String()
}
