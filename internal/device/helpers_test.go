package device

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/host"
)

const (
	mib = 1 << 20
	// patience turns a hang into a failure.
	patience = 20 * time.Second
)

var errInjected = errors.New("injected failure")

// A rig is a CPU device that counts what is open on it, and can be made small or unreliable.
// Its tests need no compiler.
type rig struct {
	driver.Driver
	*Device
	// open counts the driver's objects, the device included, and bytes its device memory.
	open, bytes atomic.Int64
	// room, unless 0, is the size of the device's memory.
	room int64
	// failIn is the number of calls until one fails.
	failIn atomic.Int64
	sizes  sync.Map
}

func newRig(t testing.TB) *rig {
	r := &rig{Driver: host.New(host.Options{Jitter: true})}
	var err error
	r.Device, err = Open(r, 0, Settings{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func (r *rig) Open(ordinal int) (driver.Device, error) {
	return made(r, func() (driver.Device, error) {
		d, err := r.Driver.Open(ordinal)
		return riggedDevice{d, r}, err
	})
}

func made[T any](r *rig, create func() (T, error)) (object T, err error) {
	if r.failIn.Add(-1) == 0 {
		return object, errInjected
	}
	if object, err = create(); err == nil {
		r.open.Add(1)
	}
	return object, err
}

func (r *rig) closed(err error) error {
	r.open.Add(-1)
	return err
}

type riggedDevice struct {
	driver.Device
	*rig
}

func (d riggedDevice) Alloc(size int) (driver.Ptr, error) {
	if d.room > 0 && d.bytes.Load()+int64(size) > d.room {
		return 0, errs.OutOfMemory
	}
	return made(d.rig, func() (driver.Ptr, error) {
		p, err := d.Device.Alloc(size)
		d.sizes.Store(p, int64(size))
		d.bytes.Add(int64(size))
		return p, err
	})
}

func (d riggedDevice) Free(p driver.Ptr) error {
	size, _ := d.sizes.LoadAndDelete(p)
	d.bytes.Add(-size.(int64))
	return d.closed(d.Device.Free(p))
}

func (d riggedDevice) AllocPinned(size int) (unsafe.Pointer, error) {
	return made(d.rig, func() (unsafe.Pointer, error) { return d.Device.AllocPinned(size) })
}

func (d riggedDevice) FreePinned(p unsafe.Pointer) error { return d.closed(d.Device.FreePinned(p)) }
func (d riggedDevice) Close() error                      { return d.closed(d.Device.Close()) }

func (d riggedDevice) NewStream(priority int, syncsWithNull bool) (driver.Stream, error) {
	return made(d.rig, func() (driver.Stream, error) {
		s, err := d.Device.NewStream(priority, syncsWithNull)
		return riggedStream{s, d.rig}, err
	})
}

type riggedStream struct {
	driver.Stream
	rig *rig
}

func (s riggedStream) Close() error { return s.rig.closed(s.Stream.Close()) }

func (s riggedStream) Record(e driver.Event) error {
	if s.rig.failIn.Add(-1) == 0 {
		return errInjected
	}
	return s.Stream.Record(e)
}

func newStream(t testing.TB, d *Device) *Stream {
	s, err := d.NewStream(0, false)
	require.NoError(t, err)
	return s
}

func alloc(t require.TestingT, s *Stream, size int) *Memory {
	m, err := s.Alloc(size)
	require.NoError(t, err)
	return m
}

func filled(t require.TestingT, s *Stream, size int, value byte) *Memory {
	m := alloc(t, s, size)
	require.NoError(t, s.Memset(m, 0, value, size))
	return m
}

func download(t require.TestingT, s *Stream, m *Memory) []byte {
	data := make([]byte, m.Size())
	require.NoError(t, s.Download(data, m, 0))
	return data
}

func requireAll(t require.TestingT, s *Stream, m *Memory, value byte) {
	require.Equal(t, m.Size(), bytes.Count(download(t, s, m), []byte{value}), "bytes equal to %d", value)
}

// hold stops the stream until open is called. The test fails if it comes to wait for that.
func hold(t testing.TB, s *Stream) (open func()) {
	opened := make(chan struct{})
	require.NoError(t, s.Callback(func(error) {
		select {
		case <-opened:
		case <-time.After(patience):
			t.Error("the test waited for a stream that it holds")
		}
	}))
	open = sync.OnceFunc(func() { close(opened) })
	t.Cleanup(open)
	return open
}

// delay gives other streams the time to overtake s, if nothing stops them.
func delay(t testing.TB, s *Stream) {
	require.NoError(t, s.Callback(func(error) { time.Sleep(10 * time.Millisecond) }))
}
