package device

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// spansPending is how many launches may await their timing before the finished ones are added up.
const spansPending = 256

// KernelTime is the device time that the launches of one kernel took.
type KernelTime struct {
	Name     string
	Launches int
	Total    time.Duration
}

// A profile times each launch on a device between two events.
type profile struct {
	mu      sync.Mutex
	pending []span
	totals  map[string]KernelTime
	ended   bool
	err     error
}

type span struct {
	name       string
	start, end *Event
}

// TimeKernels calls work, and returns the time of all launches on the device meanwhile, dearest first.
func (d *Device) TimeKernels(work func() error) (times []KernelTime, err error) {
	p := &profile{totals: map[string]KernelTime{}}
	if !d.profile.CompareAndSwap(nil, p) {
		return nil, errs.New(errs.Value, "the kernels on %v are already being timed", d)
	}
	defer func() {
		d.profile.Store(nil)
		p.mu.Lock()
		p.ended = true // From here on, p is this goroutine's alone.
		p.mu.Unlock()
		for _, sp := range p.pending {
			p.add(sp)
		}
		times = slices.SortedFunc(maps.Values(p.totals), func(a, b KernelTime) int { return cmp.Compare(b.Total, a.Total) })
		err = cmp.Or(err, p.err)
	}()
	return nil, work()
}

// measure runs work, in its stream's turn, between two events.
func (p *profile) measure(d *Device, name string, drv driver.Stream, work func(driver.Stream) error) (err error) {
	sp := span{name: name}
	mark := func() (*Event, error) {
		e, err := d.NewEvent(driver.EventOptions{Timing: true})
		if err != nil {
			return nil, err
		}
		return e, e.Use(drv.Record)
	}
	// The events of a failed span are left to the collector.
	if sp.start, err = mark(); err != nil {
		return err
	}
	if err := work(drv); err != nil {
		return err
	}
	if sp.end, err = mark(); err != nil {
		return err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return nil
	}
	p.pending = append(p.pending, sp)
	for len(p.pending) > spansPending {
		if done, _ := p.pending[0].end.drv.Done(); !done {
			break
		}
		p.add(p.pending[0])
		p.pending = p.pending[1:]
	}
	return nil
}

func (p *profile) add(sp span) {
	defer sp.start.Close()
	defer sp.end.Close()
	failure := sp.end.drv.Synchronize()
	elapsed, err := sp.end.drv.Since(sp.start.drv)
	p.err = cmp.Or(p.err, errors.Join(failure, err))
	total := p.totals[sp.name]
	p.totals[sp.name] = KernelTime{sp.name, total.Launches + 1, total.Total + elapsed}
}

// Time calls work so many times, and returns how long s took over each. It waits only at the end, so
// that the stream need not idle between runs.
func (s *Stream) Time(runs int, work func() error) (times []time.Duration, err error) {
	var marks []*Event
	defer func() {
		for _, e := range marks {
			e.Close()
		}
	}()
	for {
		e, err := s.device.NewEvent(driver.EventOptions{Timing: true})
		if err != nil {
			return nil, err
		}
		marks = append(marks, e)
		if err := s.Record(e); err != nil {
			return nil, err
		}
		if len(marks) > runs {
			break
		}
		if err := work(); err != nil {
			return nil, err
		}
	}
	times = make([]time.Duration, runs)
	for i := range times {
		if times[i], err = marks[i+1].Since(marks[i]); err != nil {
			return nil, err
		}
	}
	return times, nil
}
