package endurance

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/internal/child"
	nd "github.com/gonda/gonda/ndarray"
)

// A wild pointer would end the process on the CPU.
var guilty = elementwise.New("T x, int64 nowhere", "T y", "y = x; store(nowhere)", "guilty", elementwise.Preamble(`
__device__ void store(long long address) {
#ifdef __CUDA_ARCH__
  *(volatile int*)address = 1;
#else
  __trap();
#endif
}`))

func TestAFaultFailsEveryGoroutineAndEveryLaterCall(t *testing.T) {
	if !child.Isolated(t) {
		return
	}
	d := must(cuda.DefaultDevice())(t)
	x, indices := must(nd.FromSlice(make([]float32, width)))(t), must(nd.FromSlice([]int{1}))(t)
	square, written := x.Reshape(8, 8), must(x.Eval())(t)
	calls := []func(*cuda.Stream) error{
		func(s *cuda.Stream) error { return holds(x.Add(1).On(s), 1) },
		func(s *cuda.Stream) error { return holds(square.Matmul(square).On(s), 0) },
		func(s *cuda.Stream) error { return holds(x.Take(indices).On(s), 0) },
		func(s *cuda.Stream) error { return holds(x.On(s), 0) },
		func(s *cuda.Stream) error { return errors.Join(written.Assign(x.Add(1).On(s)), s.Synchronize()) },
		func(s *cuda.Stream) error {
			large, err := nd.FromSliceOn(s, make([]float32, mib))
			if err != nil {
				return err
			}
			defer large.Free()
			return holds(large, 0)
		},
	}
	ended := make(chan error)
	for _, call := range calls {
		s := must(d.NewStream(cuda.StreamOptions{}))(t)
		require.NoError(t, call(s))
		go func() {
			var err error
			for err == nil {
				err = call(s)
			}
			ended <- err
		}()
	}

	require.ErrorIs(t, errorOf(nd.ToSlice[float32](nd.Map(guilty, x, 0))), cuda.ErrContextLost)
	cause := d.Err().Error()
	assert.Regexp(t, "context is lost: .*(illegal address|trap)", cause)
	var errs []error
	for _, call := range calls {
		errs = append(errs, <-ended, call(d.Stream()))
	}
	errs = append(errs, errorOf(nd.Empty(nd.Int8)), written.Assign(1), x.Slice(x.Equal(0)).Err(), errorOf(x.CopyTo(d.Stream())))
	for i, err := range errs {
		assert.ErrorIs(t, err, cuda.ErrContextLost, "case %d", i)
		assert.ErrorContains(t, err, cause, "case %d", i)
	}
	x.Free()
	d.MemoryPool().FreeAllBlocks()
	assert.ErrorIs(t, d.Close(), cuda.ErrContextLost)
}

func TestDebugSyncNamesAFusedKernel(t *testing.T) {
	if !child.Isolated(t, "GONDA_DEBUG_SYNC=1") {
		return
	}
	_, err := nd.Map(guilty, must(nd.FromSlice(make([]float32, width)))(t), 0).Add(1).Eval()
	require.ErrorIs(t, err, cuda.ErrContextLost)
	assert.Regexp(t, `running kernel \w*guilty`, err.Error())
}
