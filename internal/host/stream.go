package host

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// queueLength is how far a caller can run ahead of a stream before it blocks.
const queueLength = 1024

// A mark is a point in a stream. It is closed once the stream has passed it.
type mark chan struct{}

func (m mark) passed() bool {
	select {
	case <-m:
		return true
	default:
		return false
	}
}

func waitFor(marks ...mark) {
	for _, m := range marks {
		<-m
	}
}

// An operation is work that a graph can hold. It does not run once the device is lost.
type operation struct {
	kind, name string
	run        func()
}

type task struct {
	after []mark
	run   func()
	done  mark
}

type stream struct {
	device        *device
	handle        uintptr
	syncsWithNull bool

	queue   chan task
	stopped chan struct{}
	stop    func()
	// sending keeps tail and queue in the same order. The null stream has many callers.
	sending sync.Mutex
	tail    atomic.Value // mark

	// capturing is guarded by the device's mutex.
	capturing capturePoint
}

var lastHandle atomic.Uintptr

// newHandle leaves out 0, 1 and 2, which are CUDA's special streams.
func newHandle() uintptr { return lastHandle.Add(1) + 2 }

func (d *device) startStream(syncsWithNull bool) *stream {
	s := &stream{device: d, syncsWithNull: syncsWithNull, queue: make(chan task, queueLength), stopped: make(chan struct{})}
	s.stop = sync.OnceFunc(func() { close(s.stopped) })
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.streams[s] = struct{}{}
	go s.serve()
	return s
}

// NewStream ignores the priority: the range has one value.
func (d *device) NewStream(_ int, syncsWithNull bool) (driver.Stream, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	s := d.startStream(syncsWithNull)
	s.handle = newHandle()
	return s, nil
}

func (d *device) WrapStream(handle uintptr) (driver.Stream, error) {
	if handle != 0 {
		return nil, unsupported("external streams")
	}
	return d.null, nil
}

func (s *stream) serve() {
	debug.SetPanicOnFault(true)
	for {
		select {
		case t := <-s.queue:
			s.perform(t)
		case <-s.stopped:
			for len(s.queue) > 0 {
				s.perform(<-s.queue)
			}
			s.device.mutex.Lock()
			delete(s.device.streams, s)
			s.device.mutex.Unlock()
			return
		}
	}
}

func (s *stream) perform(t task) {
	waitFor(t.after...)
	if s.device.driver.options.Jitter && rand.N(4) == 0 {
		time.Sleep(rand.N(300 * time.Microsecond))
	}
	if t.run != nil {
		t.run()
	}
	close(t.done)
}

// execute turns a copy that touches unmapped or read-only memory into a fault of the device.
func (d *device) execute(op operation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			d.lose(fmt.Errorf("illegal address %#x in a %s", cause.Addr(), op.kind))
		default:
			panic(cause)
		}
	}()
	if d.Err() == nil {
		op.run()
	}
}

func (s *stream) appendTail(marks []mark) []mark {
	if tail, ok := s.tail.Load().(mark); ok && !tail.passed() {
		return append(marks, tail)
	}
	return marks
}

// implicitWaits returns what the null stream's rule puts before new work on s: it and the streams that sync with
// it wait for each other.
func (s *stream) implicitWaits() ([]mark, error) {
	d := s.device
	if !s.syncsWithNull {
		return nil, nil
	}
	if s != d.null {
		return d.null.appendTail(nil), nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var marks []mark
	for other := range d.streams {
		if c := other.capturing.capture; c != nil && other.syncsWithNull {
			return nil, c.invalidate("the null stream was used while a stream that syncs with it was being captured")
		} else if other != s && other.syncsWithNull {
			marks = other.appendTail(marks)
		}
	}
	return marks, nil
}

func (s *stream) enqueue(run func(), after ...mark) (mark, error) {
	implicit, err := s.implicitWaits()
	if err != nil {
		return nil, err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	if mark(s.stopped).passed() {
		return nil, errs.New(errs.Freed, "the stream or its device is closed")
	}
	t := task{after: append(implicit, after...), run: run, done: make(mark)}
	s.tail.Store(t.done)
	s.queue <- t
	return t.done, nil
}

// submit queues an operation, or adds it to the capture under way.
func (s *stream) submit(op operation) error {
	if err := s.device.Err(); err != nil {
		return err
	}
	if captured, err := s.captureOperation(op); captured {
		return err
	}
	_, err := s.enqueue(func() { s.device.execute(op) })
	return err
}

func (s *stream) Callback(f func(error)) error {
	if s.isCapturing() {
		return unsupported("a callback in a graph")
	}
	_, err := s.enqueue(func() { f(s.device.Err()) })
	return err
}

// pending returns the marks that the stream has to pass to be idle.
func (s *stream) pending() ([]mark, error) {
	if err := s.refuseInCapture("a stream was waited for or queried while it was being captured"); err != nil {
		return nil, err
	}
	if s != s.device.null {
		return s.appendTail(nil), nil
	}
	marks, err := s.implicitWaits()
	return s.appendTail(marks), err
}

func (s *stream) Done() (bool, error) {
	marks, err := s.pending()
	if err == nil {
		err = s.device.Err()
	}
	return err == nil && len(marks) == 0, err
}

func (s *stream) Synchronize() error {
	marks, err := s.pending()
	if err != nil {
		return err
	}
	waitFor(marks...)
	return s.device.Err()
}

func (s *stream) Handle() uintptr { return s.handle }

func (*stream) BLASHandle() (uintptr, error) { return 0, unsupported("cuBLAS handles") }

func (s *stream) Close() error {
	if s != s.device.null {
		_, _ = s.EndCapture() // drops the capture under way, if any
		s.stop()
	}
	return nil
}
