package device

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// Copies among random streams give what running them one by one would.
func TestStreamsAgreeWithProgramOrder(t *testing.T) {
	d, random := newRig(t).Device, rand.New(rand.NewPCG(1, 2))
	streams := []*Stream{newStream(t, d), newStream(t, d), newStream(t, d)}
	var memories [5]*Memory
	var model [5]byte
	for i := range memories {
		memories[i] = filled(t, streams[0], 64, 0)
	}
	for step := range 1500 {
		at := random.IntN(len(streams))
		s, to, from := streams[at], random.IntN(5), random.IntN(5)
		switch action := random.IntN(20); {
		case action == 0:
			require.NoError(t, s.Close())
			streams[at] = newStream(t, d)
		case action < 3:
			requireAll(t, s, memories[from], model[from])
		case action < 7:
			memories[to].Free()
			memories[to], model[to] = filled(t, s, 64, byte(step)), byte(step)
		case to == from:
			require.NoError(t, s.Upload(memories[to], 0, bytes.Repeat([]byte{byte(step)}, 64)))
			model[to] = byte(step)
		default:
			require.NoError(t, s.Copy(memories[to], 0, memories[from], 0, 64))
			model[to] = model[from]
		}
	}
}

func TestEventsOnlyWhereStreamsConflict(t *testing.T) {
	d := newRig(t).Device
	a, b := newStream(t, d), newStream(t, d)
	defer hold(t, a)()
	m := filled(t, a, 8, 1)
	waits := func(s *Stream, mode Mode) int {
		before := Stats().StreamWaits
		use := Access{m, mode, m.whole()}
		require.NoError(t, s.Submit([]Access{use, use}, func(driver.Stream) error { return nil }))
		return Stats().StreamWaits - before
	}
	assert.Equal(t, 0, waits(a, Write), "the same stream")
	assert.Equal(t, 1, waits(b, Read), "a read after a write")
	assert.Equal(t, 0, waits(b, Read), "it has waited already")
	assert.Equal(t, 0, waits(a, Read), "a read after a read")
	assert.Equal(t, 1, waits(a, Init), "a write after a read")
}

func TestABlockIsNotReusedUnderAReader(t *testing.T) {
	d := newRig(t).Device
	a, b := newStream(t, d), newStream(t, d)
	ones, duplicate := filled(t, a, 4096, 1), alloc(t, b, 4096)
	delay(t, b)
	require.NoError(t, b.Copy(duplicate, 0, ones, 0, 4096))
	ones.Free()
	require.Equal(t, ones.Ptr(), filled(t, a, 4096, 0).Ptr())
	requireAll(t, b, duplicate, 1)
}

func TestAStuckStreamStallsNoOther(t *testing.T) {
	d := newRig(t).Device
	stuck, other := newStream(t, d), newStream(t, d)
	open := hold(t, stuck)
	filled(t, stuck, 4096, 1).Free()
	m := alloc(t, stuck, 8)
	var blocked errgroup.Group
	blocked.Go(stuck.Synchronize)
	blocked.Go(func() (err error) {
		for range 1100 { // more than the driver's queue holds
			err = errors.Join(err, stuck.Memset(m, 0, 1, 8))
		}
		return err
	})
	require.Eventually(t, func() bool { return stuck.line.queued.Load() > 1000 }, patience, time.Millisecond)

	requireAll(t, other, filled(t, other, 4096, 2), 2)
	open()
	require.NoError(t, blocked.Wait())
}

func TestFreesRaceWithWork(t *testing.T) {
	d := newRig(t).Device
	streams := []*Stream{d.Stream(), newStream(t, d), newStream(t, d), newStream(t, d)}
	var group errgroup.Group
	for id := range 64 {
		group.Go(func() error {
			value := byte(id)
			for round := range 10 {
				s, other := streams[(id+round)%4], streams[id%3]
				source, duplicate := filled(t, s, 100, value), alloc(t, other, 100)
				go source.Free()
				if id == 0 {
					runtime.GC()
				}
				runtime.Gosched()
				if err := other.Copy(duplicate, 0, source, 0, 100); err == nil {
					requireAll(t, s, duplicate, value)
				} else if !errors.Is(err, errs.Freed) {
					return err
				}
				source.Free()
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

func TestRetainOutlastsFree(t *testing.T) {
	r := newRig(t)
	s := r.Stream()
	m := filled(t, s, 8, 1)
	require.NoError(t, m.Retain())
	m.Free()
	assert.ErrorIs(t, m.Retain(), errs.Freed)
	assert.NoError(t, s.Memset(m, 0, 2, 8), "the run that retained it goes on")
	assert.Equal(t, granule, r.Pool(Global).Stats().InUse)
	m.Release()
	assert.ErrorIs(t, s.Memset(m, 0, 2, 8), errs.Freed)
	assert.Zero(t, r.Pool(Global).Stats().InUse)
}

func TestShortLivedStreamsLeaveNothing(t *testing.T) {
	r := newRig(t)
	shared := filled(t, r.Stream(), 64, 3)
	request := func() *Stream {
		s := newStream(t, r.Device)
		m := alloc(t, s, 64)
		defer m.Free()
		require.NoError(t, s.Upload(m, 0, []byte{1}))
		require.NoError(t, s.Copy(m, 0, shared, 0, 64))
		_, err := s.Counters()
		require.NoError(t, err)
		return s
	}
	require.NoError(t, request().Close())
	before := r.open.Load()
	for range 100 {
		require.NoError(t, request().Close())
	}
	assert.Equal(t, before, r.open.Load())
	assert.Len(t, shared.block.reads, 1)

	request()
	assert.Eventually(t, func() bool {
		runtime.GC()
		return r.open.Load() == before
	}, patience, time.Millisecond, "a forgotten stream is closed")
}

func TestCountersAreZeroAndEachStreamsOwn(t *testing.T) {
	d := newRig(t).Device
	for range 2 { // The second stream gets the first one's block.
		s := newStream(t, d)
		counters, err := s.Counters()
		require.NoError(t, err)
		again, _ := s.Counters()
		other, _ := d.Stream().Counters()
		assert.Same(t, counters, again)
		assert.NotEqual(t, counters.Ptr(), other.Ptr())
		requireAll(t, s, counters, 0)
		require.NoError(t, s.Memset(counters, 0, 9, counters.Size()))
		require.NoError(t, s.Close())
	}
	assert.Zero(t, d.Pool(Global).Stats().InUse)
}

func TestEveryFailureInTurnLeaksNothing(t *testing.T) {
	for n := int64(1); ; n++ {
		r := newRig(t)
		r.failIn.Store(n)
		err := exercise(r.Device)
		require.NoError(t, r.Close())
		require.Zero(t, r.open.Load(), "after call %d failed", n)
		if r.failIn.Load() > 0 {
			require.NoError(t, err)
			return
		}
		require.ErrorIs(t, err, errInjected)
	}
}

func exercise(d *Device) error {
	s, err := d.NewStream(0, false)
	if err != nil {
		return err
	}
	m, err := s.Alloc(leastPiece)
	if err != nil {
		return err
	}
	defer m.Free()
	data := make([]byte, m.Size())
	if err := errors.Join(s.Upload(m, 0, data), s.Upload(m, 0, data[:8])); err != nil {
		return err
	}
	g, err := s.Capture(driver.GraphOptions{}, func(capture *Stream) error {
		counters, err := capture.Counters()
		if err != nil {
			return err
		}
		return errors.Join(capture.Copy(m, 0, counters, 0, 8), capture.Upload(m, 8, data[:8]))
	})
	if err != nil {
		return err
	}
	defer g.Close()
	return errors.Join(g.Launch(d.Stream()), s.Download(data, m, 0), s.Close())
}
