package device

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/host"
	"github.com/gonda/gonda/internal/nvidia"
)

// process holds the devices that everyone shares.
var process struct {
	sync.Mutex
	devices map[int]*Device
	stream  atomic.Pointer[Stream]
}

// GPUDriver returns the NVIDIA driver, whether or not it works here.
var GPUDriver = sync.OnceValue(func() driver.Driver { return nvidia.New() })

// Driver returns the driver that this process uses.
var Driver = sync.OnceValues(func() (driver.Driver, error) {
	settings, err := Environment()
	if err != nil {
		return nil, err
	}
	cpu := host.New(host.Options{Devices: settings.CPUDevices, Jitter: settings.CPUJitter})
	return choose(settings.Driver, GPUDriver(), cpu, os.Stderr)
})

// choose falls back on the CPU only where there is no GPU, so that a broken one is never hidden.
func choose(name string, gpu, cpu driver.Driver, notices io.Writer) (driver.Driver, error) {
	if name == cpu.Name() {
		return cpu, nil
	}
	_, err := gpu.Devices()
	switch {
	case err == nil:
		return gpu, nil
	case name == "" && errors.Is(err, driver.ErrNoDevice):
		_, _ = fmt.Fprintln(notices, "gonda: no NVIDIA GPU found, so kernels run on the CPU (GONDA_DEVICE=cpu silences this)")
		return cpu, nil
	}
	return nil, fmt.Errorf("CUDA is not usable (GONDA_DEVICE=cpu runs on the CPU instead): %w", err)
}

// Get returns the process's device of that ordinal, and opens it if need be.
func Get(ordinal int) (*Device, error) {
	drv, err := Driver()
	if err != nil {
		return nil, err
	}
	process.Lock()
	defer process.Unlock()
	if d := process.devices[ordinal]; d != nil && !d.users.closed() {
		return d, nil
	}
	settings, _ := Environment() // Driver has checked them.
	d, err := Open(drv, ordinal, settings)
	if err != nil {
		return nil, err
	}
	if process.devices == nil {
		process.devices = map[int]*Device{}
	}
	process.devices[ordinal] = d
	return d, nil
}

// DefaultStream returns the stream for work that names none.
func DefaultStream() (*Stream, error) {
	for {
		s := process.stream.Load()
		if s != nil && !s.line.closed.Load() {
			return s, nil
		}
		ordinal := 0
		if s != nil {
			ordinal = s.device.ordinal
		}
		d, err := Get(ordinal)
		if err != nil {
			return nil, err
		}
		process.stream.CompareAndSwap(s, d.stream)
	}
}

// SetDefault makes s the process's default stream, and so its device the default device.
func (s *Stream) SetDefault() error {
	if err := s.Running("becoming the default stream"); err != nil {
		return err
	}
	process.stream.Store(s)
	return nil
}
