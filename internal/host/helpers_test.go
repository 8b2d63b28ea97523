//go:build linux || darwin

package host

import (
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
)

// A rig is a device of its own and a stream on it.
type rig struct {
	testing.TB
	driver.Device
	stream driver.Stream
}

func newRig(t testing.TB) *rig { return openRig(t, New(Options{Jitter: true}), 0) }

func openRig(t testing.TB, d driver.Driver, ordinal int) *rig {
	device, err := d.Open(ordinal)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	r := &rig{TB: t, Device: device}
	r.stream = r.newStream(false)
	return r
}

func (r *rig) newStream(syncsWithNull bool) driver.Stream {
	s, err := r.NewStream(0, syncsWithNull)
	require.NoError(r, err)
	return s
}

func (r *rig) newEvent() driver.Event {
	e, err := r.NewEvent(driver.EventOptions{Timing: true})
	require.NoError(r, err)
	return e
}

// hold stalls a stream until the returned function is called.
func (r *rig) hold(s driver.Stream) (release func()) {
	gate := make(chan struct{})
	require.NoError(r, s.Callback(func(error) { <-gate }))
	release = sync.OnceFunc(func() { close(gate) })
	r.Cleanup(release)
	return release
}

// array returns device memory, which on this driver a test can read and write in place.
func array[T any](r *rig, n int) ([]T, driver.Ptr) {
	var element T
	p, err := r.Alloc(n * int(unsafe.Sizeof(element)))
	require.NoError(r, err)
	r.Cleanup(func() { require.NoError(r, r.Free(p)) })
	return unsafe.Slice((*T)(pointer(p)), n), p
}

func (r *rig) build(source driver.Source) (driver.Module, *driver.Image) {
	r.Helper()
	image, err := r.Compile(&source)
	require.NoError(r, err)
	m, err := r.Load(image.Binary)
	require.NoError(r, err)
	r.Cleanup(func() { require.NoError(r, m.Close()) })
	return m, image
}

func (r *rig) module(code string, options ...string) driver.Module {
	r.Helper()
	m, _ := r.build(driver.Source{Name: "test.cu", Code: code, Options: options})
	return m
}

func (r *rig) function(m driver.Module, name string) driver.Function {
	r.Helper()
	f, err := m.Function(name)
	require.NoError(r, err)
	return f
}

// entry compiles code whose only kernel is k.
func (r *rig) entry(code string, options ...string) driver.Function {
	r.Helper()
	m, _ := r.build(driver.Source{Name: "test.cu", Code: code, Entry: "k", Options: options})
	return r.function(m, "k")
}

func flat(blocks, threads int) *driver.LaunchConfig {
	return &driver.LaunchConfig{Grid: [3]int{blocks, 1, 1}, Block: [3]int{threads, 1, 1}}
}

// words packs arguments that take 8 bytes each.
func words(args ...driver.Ptr) []byte {
	return bytesAt(unsafe.Pointer(unsafe.SliceData(args)), 8*len(args))
}

func (r *rig) run(f driver.Function, config *driver.LaunchConfig, args ...driver.Ptr) {
	r.Helper()
	require.NoError(r, r.stream.Launch(f, config, words(args...)))
	require.NoError(r, r.stream.Synchronize())
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond)
}
