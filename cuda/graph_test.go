package cuda_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/ndarray"
)

func capture(t *testing.T, s *cuda.Stream, work func(*cuda.Stream) error) *cuda.Graph {
	t.Helper()
	return owned(s.Capture(cuda.GraphOptions{}, work))(t)
}

func TestAGraphReplaysAndUpdates(t *testing.T) {
	d, s := start(t)
	axpy := kernel(t, "axpy")
	for _, options := range []cuda.GraphOptions{{}, {UseNodePriority: true, Upload: true}} {
		x, y, z := buffer(t, s, float32(1)), buffer(t, s, float32(0)), buffer(t, s, float32(0))
		adding := func(a float32, to cuda.View, times int) func(*cuda.Stream) error {
			return func(c *cuda.Stream) (err error) {
				for range times {
					err = errors.Join(err, axpy.Launch(c, one, a, x, to, 1))
				}
				return err
			}
		}
		g := owned(s.Capture(options, adding(1, y, 2)))(t)
		assert.Equal(t, []float32{0}, read[float32](t, s, y.Memory), "capturing runs nothing")
		assert.Same(t, d, g.Device())
		assert.Regexp(t, `(?s)digraph.*axpy.*->`, must(g.DOT())(t))

		require.NoError(t, g.Launch(s))
		delay(t, s)
		require.NoError(t, cuda.Upload(s, x.Memory.At(0), []float32{10}))
		require.NoError(t, g.Launch(nil))
		assert.Equal(t, []float32{22}, read[float32](t, s, y.Memory))

		assert.ErrorIs(t, g.Update(adding(5, z, 3)), cuda.ErrValue)
		require.NoError(t, g.Launch(s))
		require.NoError(t, g.Update(adding(5, z, 2)))
		require.NoError(t, g.Launch(s))
		assert.Equal(t, []float32{42}, read[float32](t, s, y.Memory))
		assert.Equal(t, []float32{100}, read[float32](t, nil, z.Memory))

		require.NoError(t, g.Close())
		assert.ErrorIs(t, g.Launch(s), cuda.ErrFreed)
	}
}

func TestAGraphOwnsWhatItUses(t *testing.T) {
	d, s := start(t)
	pool := usePool(t, d)
	program := owned(d.Compile(cuda.Source{Name: "kernels.cu", Code: kernelsCode}))(t)
	axpy, x := must(program.Kernel("axpy"))(t), buffer(t, s, float32(2))
	var sum *cuda.Memory
	g := capture(t, s, func(c *cuda.Stream) error {
		sum = must(c.Alloc(4))(t)
		err := c.Memset(sum.At(0), 0, 4)
		for i := range 10 {
			temporary := must(c.Alloc(4))(t)
			err = errors.Join(err, cuda.Upload(c, temporary.At(0), []float32{float32(i)}),
				axpy.Launch(c, one, 1, x, temporary, 1), axpy.Launch(c, one, 1, temporary, sum, 1))
			temporary.Free()
		}
		return err
	})
	assert.Equal(t, 3*512, pool.Stats().InUse, "the temporaries share a block")
	assert.Same(t, s, sum.Stream())

	x.Memory.Free()
	require.NoError(t, program.Close())
	assert.ErrorIs(t, s.Memset(x.Memory.At(0), 0, 4), cuda.ErrFreed)
	runtime.GC()
	bystander := buffer(t, s, float32(-1))
	for range 2 {
		require.NoError(t, g.Launch(s))
		assert.Equal(t, []float32{65}, read[float32](t, s, sum))
	}
	assert.Equal(t, []float32{-1}, read[float32](t, s, bystander.Memory))

	require.NoError(t, g.Launch(s))
	require.NoError(t, g.Close())
	assert.Equal(t, 2*512, pool.Stats().InUse, "the sum and the bystander")
	assert.Equal(t, []float32{65}, read[float32](t, s, sum))
}

func TestWhatCannotBeCaptured(t *testing.T) {
	d, s := start(t)
	m, event := buffer(t, s, int32(1)).Memory, owned(d.NewEvent(cuda.EventOptions{}))(t)
	zero := func(c *cuda.Stream) error { return c.Memset(m.At(0), 0, 4) }
	inner := capture(t, s, zero)
	var escaped *cuda.Stream
	g := capture(t, s, func(c *cuda.Stream) error {
		escaped = c
		made := must(c.Alloc(4))(t)
		_, doneErr := c.Done()
		_, nestedErr := c.Capture(cuda.GraphOptions{}, zero)
		for i, err := range []error{
			doneErr, nestedErr, c.Synchronize(), c.SynchronizeContext(t.Context()), c.Callback(func(error) {}),
			c.Record(event), c.Wait(event), c.Close(), c.SetDefault(), inner.Launch(c),
			cuda.Download(c, make([]int32, 1), m.At(0)), made.At(0).Memset(0, 4), s.Copy(m.At(0), made.At(0), 4),
		} {
			assert.ErrorIs(t, err, cuda.ErrCapture, "case %d", i)
		}
		return zero(c)
	})
	assert.Same(t, s, must(escaped.Alloc(4))(t).Stream())
	require.NoError(t, g.Launch(s))
	assert.Equal(t, []int32{0}, read[int32](t, s, m))
}

func TestAFailedCaptureLeavesNothing(t *testing.T) {
	d, s := start(t)
	pool, failure := usePool(t, d), errors.New("the work's own")
	var made *cuda.Memory
	fill := func(c *cuda.Stream) {
		made = must(c.Alloc(4))(t)
		require.NoError(t, c.Memset(made.At(0), 0, 4))
	}
	_, err := s.Capture(cuda.GraphOptions{}, func(c *cuda.Stream) error {
		fill(c)
		return failure
	})
	assert.ErrorIs(t, err, failure)
	assert.ErrorIs(t, s.Memset(made.At(0), 0, 4), cuda.ErrFreed)
	assert.Panics(t, func() {
		_, _ = s.Capture(cuda.GraphOptions{}, func(c *cuda.Stream) error {
			fill(c)
			panic(failure)
		})
	})
	_, err = s.Capture(cuda.GraphOptions{}, func(*cuda.Stream) error { return nil })
	assert.ErrorContains(t, err, "nothing was captured")
	assert.Zero(t, pool.Stats().InUse)
	assert.NoError(t, d.Synchronize())
}

func TestOtherWorkGoesOnDuringACapture(t *testing.T) {
	d, s := start(t)
	pool, axpy := usePool(t, d), kernel(t, "axpy")
	x, captured, bystander := buffer(t, s, float32(1)), buffer(t, s, float32(0)), buffer(t, s, float32(0))
	g := capture(t, s, func(c *cuda.Stream) error {
		require.NoError(t, axpy.Launch(c, one, 1, x, captured, 1))
		finished := make(chan error)
		go func() {
			m, err := s.Alloc(mib)
			m.Free()
			pool.FreeAllBlocks()
			program, compileErr := d.Compile(templated)
			finished <- errors.Join(err, compileErr, program.Close(), axpy.Launch(s, one, 1, x, bystander, 1), d.Synchronize())
		}()
		require.NoError(t, <-finished)
		assert.Equal(t, []float32{1}, read[float32](t, s, bystander.Memory))
		return axpy.Launch(c, one, 1, x, captured, 1)
	})
	require.NoError(t, g.Launch(s))
	assert.Equal(t, []float32{2}, read[float32](t, s, captured.Memory))
	assert.Equal(t, []float32{1}, read[float32](t, s, bystander.Memory))
}

func TestArraysInAGraph(t *testing.T) {
	_, s := start(t)
	const n = 256
	a := must(ndarray.Ones(ndarray.Float32, n, n).On(s).Eval())(t)
	defer a.Free()
	var total *ndarray.Array
	g := capture(t, s, func(c *cuda.Stream) (err error) {
		total, err = a.Matmul(a).Sum().On(c).Eval()
		return err
	})
	defer total.Free()
	for _, value := range []float32{1, 2} {
		require.NoError(t, cuda.Upload(s, must(cuda.Pointer(a))(t), slices.Repeat([]float32{value}, n*n)))
		earlier := total.Add(1)
		require.NoError(t, g.Launch(s))
		assert.Equal(t, value*value*n*n*n, must(ndarray.Item[float32](total))(t))
		_, err := earlier.Eval()
		assert.ErrorIs(t, err, ndarray.ErrStale)
	}
}

func TestRawKernelsMakeExpressionsStale(t *testing.T) {
	_, s := start(t)
	a := must(ndarray.FromSliceOn(s, []float32{1, 2, 3, 4}, 2, 2))(t)
	defer a.Free()
	fromInput, fromOutput := a.Slice(0).Add(1), a.Slice(1).Add(1)
	require.NoError(t, kernel(t, "axpy").Launch(s, over(2), 10, a.Slice(0), a.Slice(1), 2))
	assert.Equal(t, []float32{2, 3}, must(ndarray.ToSlice[float32](fromInput))(t))
	_, err := fromOutput.Eval()
	assert.ErrorIs(t, err, ndarray.ErrStale)
	assert.Equal(t, []float32{1, 2, 13, 24}, must(ndarray.ToSlice[float32](a))(t))
	assert.ErrorIs(t, kernel(t, "axpy").Launch(s, one, 1, a.T(), a, 1), cuda.ErrShape)
}
