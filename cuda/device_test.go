package cuda_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
)

func TestTheDeviceDescribesItself(t *testing.T) {
	d, _ := start(t)
	p := d.Properties()
	assert.Contains(t, d.String(), p.Name)
	assert.Contains(t, p.String(), p.Name)
	assert.Equal(t, []int{32, 1024, 65535, 48 << 10, 64 << 10},
		[]int{p.WarpSize, p.MaxThreadsPerBlock, p.MaxGrid[1], p.SharedMemoryPerBlock, p.ConstantMemory})
	assert.Positive(t, p.Multiprocessors)
	free, total, err := d.MemoryInfo()
	require.NoError(t, err)
	assert.True(t, 0 < free && free <= total)
	assert.InEpsilon(t, p.TotalMemory, total, 0.05)
	assert.NoError(t, d.Err())
	assert.NoError(t, d.Synchronize())

	assert.Same(t, d, must(cuda.OpenDevice(0))(t))
	for _, ordinal := range []int{-1, must(cuda.DeviceCount())(t)} {
		_, err := cuda.OpenDevice(ordinal)
		assert.ErrorIs(t, err, cuda.ErrValue)
	}

	gpus, err := cuda.GPUs()
	assert.Equal(t, err == nil, cuda.Available())
	assert.Equal(t, err == nil, len(gpus) > 0)
	if d.IsGPU() {
		require.NoError(t, err)
		assert.Equal(t, p, gpus[0])
		assert.GreaterOrEqual(t, p.Major, 5)
		assert.DirExists(t, must(cuda.ToolkitPath())(t)+"/.") // it is often a link
		assert.FileExists(t, must(cuda.NVCCPath())(t))
	}
}

func TestDefaultsAndRelease(t *testing.T) {
	if !child.Isolated(t, "GONDA_CPU_DEVICES=2") {
		return
	}
	d, s := start(t)
	require.NoError(t, s.SetDefault())
	var unnamed *cuda.Stream
	kept := buffer(t, unnamed, int32(1))
	assert.Same(t, s, kept.Memory.Stream())
	require.NoError(t, s.Close())
	assert.Same(t, d.Stream(), must(cuda.DefaultStream())(t))

	if must(cuda.DeviceCount())(t) > 1 {
		second := must(cuda.OpenDevice(1))(t)
		require.NoError(t, second.SetDefault())
		assert.Equal(t, 1, must(unnamed.Alloc(1))(t).Device().Ordinal())
		require.NoError(t, d.SetDefault())
	}

	require.NoError(t, d.Close())
	require.NoError(t, d.Close())
	_, err := d.Stream().Alloc(8)
	assert.ErrorIs(t, err, cuda.ErrFreed)
	assert.ErrorIs(t, d.Synchronize(), cuda.ErrFreed)
	kept.Memory.Free() // The context goes with it.

	assert.Equal(t, []int32{2}, read[int32](t, nil, buffer(t, unnamed, int32(2)).Memory))
	assert.NotSame(t, d, must(cuda.DefaultDevice())(t))
}

func TestTwoDevices(t *testing.T) {
	_, s := start(t)
	pair := cpuPair(t)
	a, b := pair[0].Stream(), pair[1].Stream()
	delay(t, a)
	source, target := buffer(t, a, int32(1), 2).Memory, buffer(t, b, int32(0), 0).Memory
	require.NoError(t, b.Copy(target.At(0), source.At(0), 8))
	assert.Equal(t, []int32{1, 2}, read[int32](t, b, target))

	event := owned(pair[0].NewEvent(cuda.EventOptions{}))(t)
	require.NoError(t, a.Record(event))
	assert.NoError(t, b.Wait(event))
	graph := owned(a.Capture(cuda.GraphOptions{}, func(c *cuda.Stream) error { return c.Memset(source.At(0), 0, 8) }))(t)
	_, poolErr := pair[0].MemoryPool().Alloc(b, 8)
	for i, err := range []error{
		poolErr, b.Record(event), graph.Launch(b), b.Memset(source.At(0), 0, 8), b.Copy(source.At(0), source.At(4), 4),
		cuda.Download(b, make([]int32, 2), source.At(0)),
		kernel(t, "nothing").Launch(a, one), kernel(t, "axpy").Launch(s, one, 1, source, source, 1),
	} {
		assert.ErrorIs(t, err, cuda.ErrDevice, "case %d", i)
	}
}

func TestAFaultIsReportedEverywhere(t *testing.T) {
	if !child.Isolated(t) {
		return
	}
	d := must(cuda.DefaultDevice())(t)
	s, other := must(d.NewStream(cuda.StreamOptions{}))(t), d.Stream()
	guilty, nothing, m := kernel(t, "guilty"), kernel(t, "nothing"), buffer(t, s, int32(1)).Memory
	event := must(d.NewEvent(cuda.EventOptions{}))(t)
	must(s.Alloc(8))(t).Free()
	require.NoError(t, nothing.Launch(s, one))
	require.NoError(t, s.Synchronize())

	require.NoError(t, guilty.Launch(s, one, nil))
	called := make(chan error, 1)
	if err := s.Callback(func(err error) { called <- err }); err != nil {
		called <- err // The fault was quicker.
	}
	assert.ErrorIs(t, <-called, cuda.ErrContextLost)
	assert.ErrorIs(t, s.SynchronizeContext(context.Background()), cuda.ErrContextLost)

	_, allocErr := s.Alloc(8)
	_, streamErr := d.NewStream(cuda.StreamOptions{})
	for i, err := range []error{
		allocErr, streamErr, d.Err(), d.Synchronize(), s.Synchronize(), other.Synchronize(), nothing.Launch(other, one),
		other.Record(event), cuda.Upload(other, m.At(0), []int32{1}), cuda.Download(other, make([]int32, 1), m.At(0)),
		s.Close(), d.Close(),
	} {
		assert.ErrorIs(t, err, cuda.ErrContextLost, "case %d", i)
	}
}

func TestDebugSyncNamesTheGuiltyKernel(t *testing.T) {
	if !child.Isolated(t, "GONDA_DEBUG_SYNC=1", "GONDA_NO_POOL=1") {
		return
	}
	d := must(cuda.DefaultDevice())(t)
	must(d.Stream().Alloc(97))(t).Free()
	assert.Equal(t, cuda.PoolStats{Peak: 112, Misses: 1}, d.MemoryPool().Stats())
	require.NoError(t, kernel(t, "nothing").Launch(nil, one))
	err := kernel(t, "guilty").Launch(nil, one, nil)
	assert.ErrorIs(t, err, cuda.ErrContextLost)
	assert.ErrorContains(t, err, "kernel guilty")
}

// Every method is called with zero arguments on nil, zero, live and closed receivers.
func TestNothingPanics(t *testing.T) {
	if !child.Isolated(t) {
		return
	}
	d, s := start(t)
	format := cuda.TexelFormat{DType: cuda.Float32, Shape: []int{4}}
	m := buffer(t, s, int32(1)).Memory
	program := must(d.Compile(cuda.Source{Name: "kernels.cu", Code: kernelsCode}))(t)
	resources := []any{
		must(s.Capture(cuda.GraphOptions{}, func(c *cuda.Stream) error { return c.Memset(m.At(0), 0, 4) }))(t),
		must(program.Kernel("axpy"))(t), program, must(d.NewEvent(cuda.EventOptions{}))(t),
		must(d.NewTexture(format, cuda.Sampling{}))(t), must(d.NewTexelArray(format))(t),
		must(d.NewMemoryPool(cuda.PoolOptions{}))(t), &cuda.MemoryPointer{}, m, cpuPair(t)[0], cpuPair(t)[0].Stream(),
	}
	for _, resource := range resources {
		live := reflect.ValueOf(resource)
		receivers := []reflect.Value{reflect.New(live.Type().Elem()), live, live} // The first pass closes it.
		if _, byValue := resource.(*cuda.MemoryPointer); !byValue {
			receivers = append(receivers, reflect.Zero(live.Type()))
		}
		for _, receiver := range receivers {
			for i := range receiver.NumMethod() {
				method, name := receiver.Method(i), receiver.Type().Method(i).Name
				var args []reflect.Value
				for j := range method.Type().NumIn() {
					args = append(args, reflect.Zero(method.Type().In(j)))
				}
				if method.Type().IsVariadic() {
					args = args[:len(args)-1]
				}
				if name != "SetDefault" && name != "Compile" {
					assert.NotPanics(t, func() { method.Call(args) }, "%v.%s", receiver.Type(), name)
				}
			}
		}
	}

	_, sliceErr := cuda.PinnedSlice[int](nil)
	_, pointerErr := cuda.Pointer((*cuda.View)(nil))
	assert.ErrorIs(t, errors.Join(sliceErr, pointerErr), cuda.ErrValue)
	assert.ErrorIs(t, cuda.Upload(nil, cuda.MemoryPointer{}, []int{1}), cuda.ErrValue)
	assert.ErrorIs(t, cuda.UploadTexels(nil, nil, cuda.Box{}, []int8{1}), cuda.ErrValue)
	assert.ErrorIs(t, new(cuda.Stream).Synchronize(), cuda.ErrValue)
}
