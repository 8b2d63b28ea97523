//go:build linux || darwin

package host

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

func (r *rig) done(work interface{ Done() (bool, error) }) bool {
	done, err := work.Done()
	require.NoError(r, err)
	return done
}

func TestDevices(t *testing.T) {
	d := New(Options{Devices: 2})
	assert.Equal(t, "cpu", d.Name())
	devices, err := d.Devices()
	require.NoError(t, err)
	require.Len(t, devices, 2)
	assert.True(t, devices[1].SerialThreads)
	assert.Equal(t, runtime.GOMAXPROCS(0), devices[1].Multiprocessors)
	_, err = d.Open(2)
	assert.ErrorIs(t, err, driver.ErrNoDevice)

	first, second := openRig(t, d, 0), openRig(t, d, 1)
	_, from := array[byte](first, 3)
	got, to := array[byte](second, 3)
	filled := first.newEvent()
	require.NoError(t, errors.Join(first.stream.Memset(from, 7, 3), first.stream.Record(filled),
		second.stream.Wait(filled), second.stream.Copy(to, from, 3), second.Synchronize()))
	assert.Equal(t, []byte{7, 7, 7}, got)
	assert.ErrorIs(t, second.stream.Record(filled), errs.Device)
}

func TestUnsupported(t *testing.T) {
	r := newRig(t)
	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		second(r.ExportMemory(0)), second(r.ImportMemory(driver.IPCHandle{})), second(r.ImportEvent(driver.IPCHandle{})),
		second(r.NewEvent(driver.EventOptions{Interprocess: true})), second(r.newEvent().Export()),
		second(r.WrapStream(5)), second(r.stream.BLASHandle()), second(r.CompilerID(true)),
		second(r.Compile(&driver.Source{Offline: true})), second(r.Load([]byte(".version 8.0"))), second(r.Load([]byte("\x7fELF"))),
	} {
		assert.ErrorIs(t, err, errors.ErrUnsupported, i)
	}
}

func TestMemory(t *testing.T) {
	r := newRig(t)
	_, total, err := r.MemoryInfo()
	require.NoError(t, err)
	for _, size := range []int{2 * total, math.MaxInt} {
		_, err = r.Alloc(size)
		assert.ErrorIs(t, err, errs.OutOfMemory)
	}
	_, err = r.Alloc(0)
	assert.ErrorIs(t, err, errs.Value)

	const size = 100_003
	p, err := r.Alloc(size)
	require.NoError(t, err)
	assert.Zero(t, p%256)
	pinned, err := r.AllocPinned(size)
	require.NoError(t, err)
	free, _, _ := r.MemoryInfo()
	assert.Equal(t, total-2*size, free)

	ends, got := []byte{1}, make([]byte, size)
	require.NoError(t, errors.Join(
		r.stream.CopyToDevice(p, unsafe.Pointer(&ends[0]), 1), r.stream.Memset(p+1, 9, size-2), r.stream.Copy(p+size-1, p, 1),
		r.stream.Copy(driver.Ptr(pinned), p, size), r.stream.CopyToHost(unsafe.Pointer(&got[0]), driver.Ptr(pinned), size)))
	for i, err := range []error{
		r.stream.Memset(p+1, 0, size), r.stream.Memset(p, 0, -1), r.stream.Copy(p, 0, 1), r.stream.CopyToHost(nil, p, 1),
		r.Free(p + 1), r.Free(driver.Ptr(pinned)),
	} {
		assert.ErrorIs(t, err, errs.Value, i)
	}

	// Free waits for work that is held up.
	time.AfterFunc(5*time.Millisecond, r.hold(r.stream))
	require.NoError(t, r.stream.Memset(p, 0, size))
	require.NoError(t, r.Free(p))
	assert.True(t, r.done(r.stream))
	assert.Equal(t, append(append([]byte{1}, bytes.Repeat([]byte{9}, size-2)...), 1), got)
	assert.NoError(t, r.Err())
	assert.ErrorIs(t, r.stream.Memset(p, 0, 1), errs.Value)
	require.NoError(t, r.FreePinned(pinned))
	free, _, _ = r.MemoryInfo()
	assert.Equal(t, total, free)
}

func TestEvents(t *testing.T) {
	r := newRig(t)
	start, end, other := r.newEvent(), r.newEvent(), r.newStream(false)
	assert.True(t, r.done(start))
	require.NoError(t, other.Wait(start))
	_, err := end.Since(start)
	assert.ErrorIs(t, err, errs.Value)

	require.NoError(t, errors.Join(r.stream.Record(start), start.Synchronize()))
	release := r.hold(r.stream)
	require.NoError(t, errors.Join(r.stream.Record(end), other.Wait(end)))
	assert.False(t, r.done(end))
	_, err = end.Since(start)
	assert.ErrorIs(t, err, errs.Value)

	// A later record does not change what an earlier wait is for.
	require.NoError(t, errors.Join(r.newStream(false).Record(end), end.Synchronize()))
	assert.False(t, r.done(other))
	release()
	require.NoError(t, other.Synchronize())
	elapsed, err := end.Since(start)
	require.NoError(t, err)
	assert.Positive(t, elapsed)

	untimed, err := r.NewEvent(driver.EventOptions{})
	require.NoError(t, errors.Join(err, r.stream.Record(untimed), untimed.Synchronize()))
	_, err = untimed.Since(start)
	assert.ErrorIs(t, err, errs.Value)
}

// Each step is ordered after the last by an event or by the null stream's rule, and by nothing else.
func TestStreamsKeepOrder(t *testing.T) {
	r := newRig(t)
	null, err := r.WrapStream(0)
	require.NoError(t, err)
	const syncing = 3
	streams := []driver.Stream{null, r.newStream(true), r.newStream(true), r.newStream(false), r.newStream(false)}
	random, passed := rand.New(rand.NewPCG(5, 6)), r.newEvent()
	var got, want []int
	last := 0
	for step := range 400 {
		next := random.IntN(len(streams))
		if implicit := min(last, next) == 0 && max(last, next) < syncing; !implicit {
			require.NoError(t, errors.Join(streams[last].Record(passed), streams[next].Wait(passed)))
		}
		require.NoError(t, streams[next].Callback(func(error) { got = append(got, step) }))
		want, last = append(want, step), next
	}
	require.NoError(t, r.Synchronize())
	assert.Equal(t, want, got)

	release := r.hold(streams[syncing])
	assert.True(t, r.done(null))
	release()
	release = r.hold(streams[1])
	assert.False(t, r.done(null))
	release()
}

func TestClosingLetsWorkFinish(t *testing.T) {
	r := newRig(t)
	got, p := array[byte](r, 1)
	release := r.hold(r.stream)
	require.NoError(t, errors.Join(r.stream.Memset(p, 1, 1), r.stream.Close()))
	release()
	require.NoError(t, r.Synchronize())
	assert.EqualValues(t, 1, got[0])

	d := r.Device.(*device)
	left := r.newStream(true)
	require.NoError(t, r.Close())
	assert.ErrorIs(t, left.Memset(p, 2, 1), errs.Freed)
	eventually(t, func() bool {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		return len(d.streams) == 0
	})
}

func TestManyStreamsLaunchAtOnce(t *testing.T) {
	r := openRig(t, New(Options{}), 0)
	k := r.entry(`extern "C" __global__ void k(long long* sum, long long value) {
		__shared__ long long slots[64];
		slots[threadIdx.x] = value;
		__syncthreads();
		atomicAdd((unsigned long long*)sum, slots[63 - threadIdx.x]);
	}`)
	const streams, launches = 8, queueLength + 100
	sums, p := array[int](r, streams)
	var group sync.WaitGroup
	for i := range driver.Ptr(streams) {
		s := r.newStream(false)
		group.Go(func() {
			for range launches {
				assert.NoError(t, s.Launch(k, flat(4, 64), words(p+8*i, i)))
			}
			// Signals must be harmless on the kernels' own stacks.
			runtime.GC()
			assert.NoError(t, unix.Kill(unix.Getpid(), unix.SIGURG))
			assert.NoError(t, s.Synchronize())
		})
	}
	group.Wait()
	for i, sum := range sums {
		assert.Equal(t, i*launches*256, sum)
	}
}
