package cuda_test

import (
	_ "embed"
	"flag"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/host"
)

const (
	mib = 1 << 20
	// patience turns a hang into a failure.
	patience = 40 * time.Second
)

func TestMain(m *testing.M) {
	flag.Parse()
	if child.Role() != "" {
		m.Run()
		return
	}
	cache, err := os.MkdirTemp("", "gonda-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	_ = os.Setenv("GONDA_CACHE_DIR", cache)
	if flag.Lookup("test.bench").Value.String() == "" {
		_ = os.Setenv("GONDA_CPU_JITTER", "1")
	}
	m.Run()
}

// must returns a function that ends the test if err is set, and gives value otherwise.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// owned is must for something that the test's end closes.
func owned[T interface{ Close() error }](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, value.Close()) })
		return value
	}
}

// start returns the default device and a new stream, and ends the process if the test hangs.
func start(t *testing.T) (*cuda.Device, *cuda.Stream) {
	watchdog := time.AfterFunc(2*patience, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	})
	t.Cleanup(func() { watchdog.Stop() })
	d := must(cuda.DefaultDevice())(t)
	return d, newStream(t, d)
}

func newStream(t testing.TB, d *cuda.Device) *cuda.Stream {
	return owned(d.NewStream(cuda.StreamOptions{}))(t)
}

// cpuPair returns two CPU devices that are the test's own, whichever driver the process uses.
func cpuPair(t *testing.T) (pair [2]*cuda.Device) {
	drv := host.New(host.Options{Devices: 2, Jitter: true})
	for i := range pair {
		pair[i] = (*cuda.Device)(owned(device.Open(drv, i, device.Settings{}))(t))
	}
	return pair
}

// usePool gives the device a pool that holds only the test's memory.
func usePool(t *testing.T, d *cuda.Device) *cuda.MemoryPool {
	pool := owned(d.NewMemoryPool(cuda.PoolOptions{}))(t)
	require.NoError(t, d.SetAllocator(pool))
	t.Cleanup(func() { require.NoError(t, d.SetAllocator(nil)) })
	return pool
}

func buffer[T dtype.Element](t testing.TB, s *cuda.Stream, values ...T) cuda.View {
	t.Helper()
	d := dtype.For[T]()
	m := must(s.Alloc(len(values) * d.Size()))(t)
	t.Cleanup(m.Free)
	require.NoError(t, cuda.Upload(s, m.At(0), values))
	return cuda.View{Memory: m, DType: d, Shape: []int{len(values)}, Strides: []int{1}}
}

func read[T dtype.Element](t testing.TB, s *cuda.Stream, m *cuda.Memory) []T {
	t.Helper()
	values := make([]T, m.Size()/dtype.For[T]().Size())
	require.NoError(t, cuda.Download(s, values, m.At(0)))
	return values
}

// delay gives other streams the time to overtake s, if nothing stops them.
func delay(t *testing.T, s *cuda.Stream) {
	require.NoError(t, s.Callback(func(error) { time.Sleep(20 * time.Millisecond) }))
}

// hold stops the stream until open is called. The test fails if it comes to wait for that.
func hold(t *testing.T, s *cuda.Stream) (open func()) {
	opened := make(chan struct{})
	require.NoError(t, s.Callback(func(error) {
		select {
		case <-opened:
		case <-time.After(patience / 8):
			t.Error("the test waited for a stream that it holds")
		}
	}))
	open = sync.OnceFunc(func() { close(opened) })
	t.Cleanup(open)
	return open
}

var one = cuda.LaunchConfig{Grid: cuda.Dim3{1}, Block: cuda.Dim3{1}}

func over(shape ...int) cuda.LaunchConfig { return cuda.LaunchConfig{Shape: shape} }

//go:embed testdata/kernels.cu
var kernelsCode string

var sharedProgram = sync.OnceValues(func() (*cuda.Program, error) {
	var d *cuda.Device
	return d.Compile(cuda.Source{Name: "kernels.cu", Code: kernelsCode})
})

// kernel returns one of testdata/kernels.cu, which is compiled once.
func kernel(t testing.TB, name string) *cuda.Kernel {
	t.Helper()
	return must(must(sharedProgram())(t).Kernel(name))(t)
}
