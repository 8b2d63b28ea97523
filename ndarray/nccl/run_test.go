package nccl

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

func begin(ctx context.Context, ops ...Op) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- Run(ctx, ops...) }()
	return outcome
}

func eventually(t *testing.T, condition func() bool) {
	require.Eventually(t, condition, 30*time.Second, 100*time.Microsecond)
}

// beginAndStall returns once the op's data is on its way and its rank waits for another.
func beginAndStall(ctx context.Context, t *testing.T, o Op) <-chan error {
	fake := fakeOf(o.comm)
	outcome := begin(ctx, o)
	eventually(t, func() bool { return fake.waiting.Load() > 0 })
	return outcome
}

func newStream(t *testing.T, c *Comm) *cuda.Stream {
	s := must(c.Device().NewStream(cuda.StreamOptions{}))
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// slowStream returns a stream that runs nothing for a while.
func slowStream(t *testing.T, c *Comm) *cuda.Stream {
	s := newStream(t, c)
	require.NoError(t, s.Callback(func(error) { time.Sleep(30 * time.Millisecond) }))
	return s
}

func overwrite(t *testing.T, s *cuda.Stream, x, with *nd.Array) {
	require.NoError(t, s.Copy(must(cuda.Pointer(x)), must(cuda.Pointer(with)), 8*x.Size()))
}

func TestOpsWaitForOtherStreams(t *testing.T) {
	comms, ctx := fakeComms(t, 2), patient(t)
	for _, together := range []bool{false, true} {
		var ops []Op
		var sums, snapshots []*nd.Array
		for _, c := range comms {
			x, sum := on(c, 0), on(c, -1)
			overwrite(t, slowStream(t, c), x, on(c, 4))
			reader := slowStream(t, c)
			require.NoError(t, reader.Callback(func(error) { time.Sleep(30 * time.Millisecond) }))
			sums, snapshots = append(sums, sum), append(snapshots, must(sum.CopyTo(reader)))
			ops = append(ops, c.AllReduce(x, Sum).Into(sum))
		}
		if together {
			require.NoError(t, Run(ctx, ops...))
		} else {
			other := begin(ctx, ops[1])
			require.NoError(t, Run(ctx, ops[0]))
			require.NoError(t, <-other)
		}
		for rank := range comms {
			assert.Equal(t, []float64{8}, read(sums[rank]))
			assert.Equal(t, []float64{-1}, read(snapshots[rank]))
		}
	}
}

func TestALaterWriteWaitsForTheMessageToBeQueued(t *testing.T) {
	comms, ctx := fakeComms(t, 2), patient(t)
	x, later, writer, fake := on(comms[0], 1), on(comms[0], 2), newStream(t, comms[0]), fakeOf(comms[0])
	fake.latency = 100 * time.Millisecond
	sent := begin(ctx, comms[0].Send(x, 1))
	eventually(t, func() bool { return fake.queueing.Load() > 0 || len(sent) > 0 })
	overwrite(t, writer, x, later)
	x.Free()
	assert.Equal(t, []float64{1}, read(must(comms[1].Recv(0, nd.Float64, 1).Eval(ctx))))
	assert.NoError(t, <-sent)
}

func TestWritesAreTracked(t *testing.T) {
	c := fakeComms(t, 1)[0]
	x := on(c, 1, 2)
	written, untouched := x.Slice(0).Add(1), x.Slice(1).Add(1)
	require.NoError(t, Run(patient(t), c.AllReduce(x.Slice(1), Sum).Into(x.Slice(0))))
	_, err := written.Eval()
	assert.ErrorIs(t, err, nd.ErrStale)
	assert.Equal(t, []float64{3}, read(untouched))
}

func TestAGroupReadsBeforeItWrites(t *testing.T) {
	c := fakeComms(t, 1)[0]
	x, y := on(c, 1), on(c, 2)
	require.NoError(t, Run(patient(t), c.AllReduce(x, Sum).Into(y), c.AllReduce(y, Sum).Into(x)))
	assert.Equal(t, []float64{2, 1}, append(read(x), read(y)...))
}

func TestCaptureIsRefused(t *testing.T) {
	c := fakeComms(t, 1)[0]
	x := on(c, 1)
	_, err := c.Device().Stream().Capture(cuda.GraphOptions{}, func(s *cuda.Stream) error { return Run(patient(t), c.AllReduce(x.On(s), Sum).Into(x)) })
	assert.ErrorIs(t, err, cuda.ErrCapture)
}

func TestAnAbortLeavesNoGarbageOnAnyRank(t *testing.T) {
	comms := fakeComms(t, 2)
	x, late := on(comms[0], 1, 2), on(comms[1], 3, 4)
	pool := comms[0].Device().MemoryPool()
	inUse := pool.Stats().InUse
	ctx, cancel := context.WithCancel(patient(t))
	outcome := beginAndStall(ctx, t, comms[0].AllReduce(x, Sum).Into(x))
	assert.Equal(t, []float64{1, 2}, read(x), "the device works meanwhile")
	cancel()
	err := <-outcome
	assert.ErrorIs(t, err, ErrAborted)
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, Run(patient(t), comms[0].Send(x, 1)), ErrAborted)
	require.NoError(t, comms[0].Close(patient(t)))
	assert.Equal(t, []float64{1, 2}, read(x))
	eventually(t, func() bool { return pool.Stats().InUse <= inUse })

	// The late rank's own all-reduce finishes at once, on what the abort left.
	assert.ErrorIs(t, Run(soon(t, 200*time.Millisecond), comms[1].AllReduce(late, Sum).Into(late)), ErrAborted)
	assert.Equal(t, []float64{3, 4}, read(late))
}

func TestRanksThatDisagreeGetAnError(t *testing.T) {
	for name, ops := range map[string]func(a, b *Comm) []Op{
		"reduction": func(a, b *Comm) []Op { return []Op{a.AllReduce(on(a, 1), Sum), b.AllReduce(on(b, 1), Prod)} },
		"shape":     func(a, b *Comm) []Op { return []Op{a.AllGather(on(a, 1)), b.AllGather(on(b, 1, 2))} },
		"dtype":     func(a, b *Comm) []Op { return []Op{a.Send(on(a, 1), 1), b.Recv(0, nd.Int64, 1)} },
	} {
		comms := fakeComms(t, 2)
		pair := ops(comms[0], comms[1])
		var result *nd.Array
		assert.ErrorContains(t, Run(patient(t), pair[0].Into(&result), pair[1].Into(&result)), "ran a different op", name)
		assert.Nil(t, result)
	}
}

func TestNCCLsOwnErrorNeedsNoDeadline(t *testing.T) {
	c := fakeComms(t, 2)[0]
	fake := fakeOf(c)
	outcome := beginAndStall(patient(t), t, c.Recv(1, nd.Int8).Into(new(int8)))
	fake.broken.Store(true)
	err := <-outcome
	assert.ErrorIs(t, err, ErrAborted)
	assert.ErrorContains(t, err, "Recv on rank 0 of 2: the communicator was aborted: remote process exited")
}

func TestAStuckAbortHoldsNobodyUp(t *testing.T) {
	c := fakeComms(t, 2)[0]
	fake := fakeOf(c)
	fake.running.Add(1)
	defer fake.running.Done()
	ctx, cancel := context.WithCancel(patient(t))
	outcome := beginAndStall(ctx, t, c.Recv(1, nd.Int8).Into(new(int8)))
	assert.ErrorIs(t, Run(soon(t, time.Millisecond), c.Send(1, 1)), context.DeadlineExceeded, "waiting for the turn")
	cancel()
	assert.ErrorIs(t, <-outcome, ErrAborted)
	assert.ErrorIs(t, c.Close(soon(t, time.Millisecond)), context.DeadlineExceeded)
}

func TestClose(t *testing.T) {
	comms, ctx := fakeComms(t, 2), patient(t)
	busy, idle := fakeOf(comms[0]), fakeOf(comms[1])
	outcome := beginAndStall(ctx, t, comms[0].Recv(1, nd.Int8).Into(new(int8)))
	require.NoError(t, comms.Close(ctx))
	assert.ErrorIs(t, <-outcome, ErrAborted)
	assert.ErrorIs(t, Run(ctx, comms[1].Send(1, 0)), nd.ErrFreed)
	assert.Equal(t, []bool{false, true}, []bool{busy.wasDestroyed.Load(), idle.wasDestroyed.Load()})
	assert.NoError(t, Comms{nil, new(Comm)}.Close(ctx))

	comms = must(Local(ctx, must(fakeDevices())[:2]...))
	alone := fakeOf(comms[0])
	assert.ErrorIs(t, comms[0].Close(soon(t, 10*time.Millisecond)), context.DeadlineExceeded)
	<-alone.aborted
	assert.NoError(t, comms[1].Close(ctx))
}
