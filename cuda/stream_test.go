package cuda_test

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
	"github.com/gonda/gonda/ndarray"
)

func TestStreamsAreOrderedByTheMemoryTheyShare(t *testing.T) {
	d, a := start(t)
	b := owned(d.NewStream(cuda.StreamOptions{Priority: -100}))(t)
	axpy, x, y := kernel(t, "axpy"), buffer(t, a, float32(1)), buffer(t, a, float32(0))
	require.NoError(t, axpy.Launch(a, one, 0, x, y, 1))
	delay(t, a)
	require.NoError(t, cuda.Upload(a, x.Memory.At(0), []float32{7}))
	delay(t, b)
	require.NoError(t, axpy.Launch(b, one, 1, x, y, 1))
	require.NoError(t, cuda.Upload(a, x.Memory.At(0), []float32{100}))
	assert.Equal(t, []float32{7}, read[float32](t, nil, y.Memory))
}

func TestGoroutinesChangeThreads(t *testing.T) {
	d, s := start(t)
	axpy, x := kernel(t, "axpy"), buffer(t, s, float32(1))
	streams := []*cuda.Stream{s, nil, newStream(t, d), newStream(t, d)}
	var group errgroup.Group
	for i := range 64 {
		group.Go(func() error {
			y, err := streams[i%4].Alloc(4)
			runtime.Gosched()
			err = errors.Join(err, streams[i%3].Memset(y.At(0), 0, 4))
			if i%16 == 0 {
				runtime.GC()
			}
			err = errors.Join(err, axpy.Launch(streams[i%2], one, i, x, y, 1))
			runtime.Gosched()
			var got [1]float32
			err = errors.Join(err, cuda.Download(streams[i%4], got[:], y.At(0)))
			assert.Equal(t, float32(i), got[0])
			return err
		})
	}
	assert.NoError(t, group.Wait())
}

func TestQueriesAndCancelledWaits(t *testing.T) {
	d, s := start(t)
	event, m := owned(d.NewEvent(cuda.EventOptions{Blocking: true}))(t), buffer(t, s, int32(0)).Memory
	assert.True(t, must(event.Done())(t), "never recorded")
	assert.NotZero(t, must(event.Handle())(t))
	open := hold(t, s)
	require.NoError(t, cuda.Upload(s, m.At(0), []int32{5}))
	require.NoError(t, s.Record(event))
	assert.False(t, must(s.Done())(t))
	assert.False(t, must(event.Done())(t))
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, s.SynchronizeContext(ctx), context.DeadlineExceeded)

	open()
	assert.NoError(t, event.Synchronize())
	assert.True(t, must(event.Done())(t))
	delay(t, s)
	assert.NoError(t, s.SynchronizeContext(t.Context()))
	assert.NoError(t, s.Synchronize())
	assert.True(t, must(s.Done())(t))
	assert.Equal(t, []int32{5}, read[int32](t, s, m))
}

func TestEventsOrderAndTimeStreams(t *testing.T) {
	d, a := start(t)
	b := newStream(t, d)
	timing := cuda.EventOptions{Timing: true}
	before, after := owned(d.NewEvent(timing))(t), owned(d.NewEvent(timing))(t)
	order := make(chan string, 2)
	require.NoError(t, a.Record(before))
	delay(t, a)
	require.NoError(t, a.Callback(func(error) { order <- "a" }))
	require.NoError(t, a.Record(after))
	require.NoError(t, b.Wait(after))
	require.NoError(t, b.Callback(func(error) { order <- "b" }))
	assert.Greater(t, must(after.Since(before))(t), 10*time.Millisecond, "the delay lies between them")
	assert.Equal(t, "ab", <-order+<-order)

	plain := owned(d.NewEvent(cuda.EventOptions{}))(t)
	_, sinceErr := plain.Since(before)
	_, exportErr := plain.Export()
	_, newErr := d.NewEvent(cuda.EventOptions{Timing: true, Interprocess: true})
	for _, err := range []error{sinceErr, exportErr, newErr} {
		assert.ErrorIs(t, err, cuda.ErrValue)
	}
	require.NoError(t, plain.Close())
	assert.ErrorIs(t, a.Record(plain), cuda.ErrFreed)
}

func TestAnyNumberOfCallbacksRunInOrder(t *testing.T) {
	_, s := start(t)
	const count = 2100 // more than there can be C callbacks
	order := make(chan int, count)
	for i := range count {
		require.NoError(t, s.Callback(func(err error) {
			assert.NoError(t, err)
			order <- i
		}))
	}
	require.NoError(t, s.Synchronize())
	require.Len(t, order, count)
	for i := range count {
		require.Equal(t, i, <-order)
	}
}

func TestTheNullStream(t *testing.T) {
	d, _ := start(t)
	null, blocking := must(d.NullStream())(t), owned(d.NewStream(cuda.StreamOptions{SyncsWithNull: true}))(t)
	assert.Same(t, null, must(d.NullStream())(t))
	assert.Zero(t, must(null.Handle())(t))
	assert.ErrorIs(t, null.Close(), cuda.ErrValue)
	assert.ErrorIs(t, d.Stream().Close(), cuda.ErrValue)

	x := buffer(t, null, float32(2))
	passed := owned(d.NewEvent(cuda.EventOptions{}))(t)
	delay(t, blocking)
	require.NoError(t, blocking.Record(passed))
	require.NoError(t, kernel(t, "axpy").Launch(null, one, 3, x, x, 1))
	assert.Equal(t, []float32{8}, read[float32](t, null, x.Memory))
	assert.True(t, must(passed.Done())(t), "the null stream waits for one that syncs with it")
}

func TestHandlesForOtherLibraries(t *testing.T) {
	d, s := start(t)
	handle, x := must(s.Handle())(t), buffer(t, s, float32(2))
	refusal := errors.New("the library's own")
	assert.ErrorIs(t, s.Submit(nil, []cuda.Buffer{x}, func(given uintptr) error {
		assert.Equal(t, handle, given)
		return refusal
	}), refusal)

	external, err := d.ExternalStream(handle)
	blas, blasErr := s.BLASHandle()
	if !d.IsGPU() {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorIs(t, blasErr, errors.ErrUnsupported)
		return
	}
	require.NoError(t, errors.Join(err, blasErr))
	assert.NotZero(t, blas)
	require.NoError(t, kernel(t, "axpy").Launch(external, one, 3, x, x, 1))
	require.NoError(t, external.Close())
	assert.Equal(t, []float32{8}, read[float32](t, s, x.Memory), "the wrapped stream lives on")
}

func TestMemoryOutlivesItsStream(t *testing.T) {
	d, s := start(t)
	delay(t, s)
	m, array := buffer(t, s, int32(3)).Memory, must(ndarray.FromSliceOn(s, []int32{3}, 1))(t)
	defer array.Free()
	require.NoError(t, s.Close())
	assert.Same(t, d.Stream(), m.Stream())
	assert.Equal(t, []int32{3}, read[int32](t, s, m))
	assert.Equal(t, []int32{4}, must(ndarray.ToSlice[int32](array.Add(1)))(t))
}

type sharedHandles struct {
	Memory cuda.MemoryHandle
	Event  cuda.EventHandle
}

func TestTwoProcessesShareMemoryAndAnEvent(t *testing.T) {
	d, s := start(t)
	if child.Role() != "" {
		var handles sharedHandles
		require.NoError(t, json.Unmarshal([]byte(child.Role()), &handles))
		m, event := must(s.ImportMemory(handles.Memory))(t), owned(d.ImportEvent(handles.Event))(t)
		defer m.Free()
		require.NoError(t, s.Wait(event))
		assert.Equal(t, []float32{1, 2}, read[float32](t, s, m))
		require.NoError(t, kernel(t, "axpy").Launch(s, over(2), 9, m, m, 2))
		require.NoError(t, s.Record(event))
		require.NoError(t, s.Synchronize())
		return
	}

	m := buffer(t, s, float32(1), 2).Memory
	memoryHandle, memoryErr := m.Export()
	event, eventErr := d.NewEvent(cuda.EventOptions{Interprocess: true})
	if !d.IsGPU() {
		_, importErr := s.ImportMemory(memoryHandle)
		_, importEventErr := d.ImportEvent(cuda.EventHandle{})
		for _, err := range []error{memoryErr, eventErr, importErr, importEventErr} {
			assert.ErrorIs(t, err, errors.ErrUnsupported)
		}
		return
	}
	require.NoError(t, errors.Join(memoryErr, eventErr))
	defer event.Close()
	require.NoError(t, s.Record(event))
	handles := must(json.Marshal(sharedHandles{memoryHandle, must(event.Export())(t)}))(t)
	require.NoError(t, child.Run(t, string(handles)))
	require.NoError(t, s.Wait(event))
	assert.Equal(t, []float32{10, 20}, read[float32](t, s, m))
}

func TestProfiling(t *testing.T) {
	d, s := start(t)
	nothing, axpy, x := kernel(t, "nothing"), kernel(t, "axpy"), buffer(t, s, make([]float32, 1000)...)
	failure := errors.New("the work's own")
	assert.NoError(t, d.Profile(func() error {
		end := d.Range("a range")
		defer end()
		end()
		return nothing.Launch(s, one)
	}))
	assert.ErrorIs(t, d.Profile(func() error { return failure }), failure)

	runs := 0
	timing := must(s.Time(3, func() error {
		if runs++; runs == 2 {
			delay(t, s)
		}
		return nothing.Launch(s, one)
	}))(t)
	assert.Equal(t, 3, runs)
	assert.True(t, timing.Min <= timing.Median && timing.Median <= timing.Max && timing.Max > 10*time.Millisecond, "%+v", timing)

	before := cuda.Stats().Launches
	times := must(d.TimeKernels(func() (err error) {
		for range 300 {
			err = errors.Join(err, axpy.Launch(s, over(1000), 1, x, x, 1000))
		}
		return errors.Join(err, nothing.Launch(nil, one))
	}))(t)
	assert.Equal(t, 301, cuda.Stats().Launches-before)
	launches := map[string]int{}
	for _, entry := range times {
		launches[entry.Name] = entry.Launches
	}
	require.Equal(t, map[string]int{"axpy": 300, "nothing": 1}, launches)
	assert.True(t, times[0].Total >= times[1].Total && times[0].Total > 0)
	assert.Regexp(t, `\b300 +\S+  axpy\n`, times.String())
}
