package device

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/gonda/gonda/internal/driver"
)

// A timeline numbers the work on one driver stream. Blocks refer to timelines rather than to
// Streams, so that a forgotten Stream can be collected.
//
// No goroutine holds the locks of two timelines, but for its own turn and another's queue. Work waits
// only for work that was numbered before it, so streams cannot deadlock on each other.
type timeline struct {
	device *Device
	drv    driver.Stream
	// marker is recorded whenever another stream must wait for this one.
	marker driver.Event
	// users keeps drv and marker alive for those who do not have the turn.
	users    refs
	closed   atomic.Bool
	counters atomic.Pointer[Memory]

	// turn is held from the numbering of a piece of work until it is queued.
	turn   sync.Mutex
	waits  []use
	config driver.LaunchConfig
	args   []byte
	slab   slab

	// queue is held during each driver call that queues something.
	queue    sync.Mutex
	advanced sync.Cond
	// queued is the latest work that the driver has, and finished the latest known to be over.
	queued, finished atomic.Uint64
}

// A use is one piece of work. The zero use is none.
type use struct {
	line   *timeline
	number uint64
}

func (d *Device) newTimeline(open func(driver.Device) (driver.Stream, error)) (*timeline, error) {
	t := &timeline{device: d}
	t.advanced.L = &t.queue
	return t, d.create(func(drv driver.Device) (err error) {
		err = d.withRoom(func() (err error) {
			t.drv, err = open(drv)
			return err
		})
		if err != nil {
			return err
		}
		if t.marker, err = drv.NewEvent(driver.EventOptions{}); err != nil {
			return errors.Join(err, t.drv.Close())
		}
		return nil
	})
}

func (u use) over() bool { return u.line == nil || u.number <= u.line.finished.Load() }

// lockQueued takes the queue lock of u's timeline once the driver has u.
func (u use) lockQueued() {
	u.line.queue.Lock()
	for u.line.queued.Load() < u.number {
		u.line.advanced.Wait()
	}
}

// await blocks until u is over, or has failed.
func (u use) await() {
	if u.over() {
		return
	}
	u.lockQueued()
	u.line.queue.Unlock()
	_ = u.line.synchronize() // A fault ends all work, and later calls report it.
}

// follow makes t's later work wait for u, which is on another timeline.
func (t *timeline) follow(u use) error {
	other := u.line
	if !other.users.enter() {
		return nil // It was drained before it was destroyed.
	}
	defer other.leave()
	u.lockQueued()
	err := other.drv.Record(other.marker)
	other.queue.Unlock()
	if err == nil {
		counts.waits.Add(1)
		t.queue.Lock()
		err = t.drv.Wait(other.marker)
		t.queue.Unlock()
	}
	if err != nil {
		u.await() // Blocks have already forgotten u in favour of t's work.
	}
	return err
}

func (t *timeline) synchronize() error {
	_, err := t.observe(func() (bool, error) { return true, t.drv.Synchronize() })
	return err
}

func (t *timeline) done() (bool, error) { return t.observe(t.drv.Done) }

// observe notes how far the timeline has come, if the driver says that it is drained.
func (t *timeline) observe(drained func() (bool, error)) (bool, error) {
	if !t.users.enter() {
		return true, nil
	}
	defer t.leave()
	queued := t.queued.Load()
	done, err := drained()
	if err != nil {
		return false, t.device.noteFault(err)
	}
	for done {
		if old := t.finished.Load(); old >= queued || t.finished.CompareAndSwap(old, queued) {
			break
		}
	}
	return done, nil
}

// seal refuses further work, and reports whether it was the first to do so.
func (t *timeline) seal() bool {
	t.turn.Lock()
	defer t.turn.Unlock()
	return !t.closed.Swap(true)
}

// close waits for the queued work, so that nothing need ever wait for this timeline again.
func (t *timeline) close() error {
	if !t.seal() {
		return nil
	}
	err := t.synchronize()
	t.finished.Store(math.MaxUint64)
	if t.slab.chunk != nil {
		t.device.staging.give(t.slab.chunk, nil)
	}
	unregister(t.device, t.device.lines, t)
	t.discard()
	return err
}

// discard gives the driver's stream and the counters up.
func (t *timeline) discard() {
	if m := t.counters.Load(); m != nil {
		m.Free()
	}
	if t.users.close() {
		t.destroy()
	}
}

func (t *timeline) leave() {
	if t.users.leave(oneUser) {
		t.destroy()
	}
}

func (t *timeline) destroy() {
	// These fail only after a fault, which has been reported by now.
	_ = t.marker.Close()
	_ = t.drv.Close()
	t.device.leave(oneHolder)
}
