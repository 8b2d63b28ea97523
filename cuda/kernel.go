package cuda

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// Kernel is a __global__ function of a Program.
type Kernel struct {
	inner  *device.Kernel
	device *device.Device
	params []param
	// argsSize is where the last parameter ends.
	argsSize                 int
	maxThreads, staticShared int

	// sharedAllowed is the dynamic shared memory that the driver allows. raising guards its changes.
	sharedAllowed atomic.Int64
	raising       sync.Mutex
}

// KernelAttributes are the facts of a compiled kernel. Those that describe GPU code are zero on the CPU.
type KernelAttributes struct {
	// MaxThreadsPerBlock is lower than the device's where registers or __launch_bounds__ make it so.
	MaxThreadsPerBlock int
	// Registers and LocalBytes are each thread's.
	Registers, LocalBytes         int
	StaticSharedBytes, ConstBytes int
	// MaxDynamicSharedBytes grows when a launch asks for more.
	MaxDynamicSharedBytes int
	// SharedCarveout is what SetSharedCarveout set, or -1.
	SharedCarveout int
	// PTXVersion and BinaryVersion are architectures, such as 90.
	PTXVersion, BinaryVersion int
	// CacheModeCA is set if the kernel was compiled to cache global loads in L1.
	CacheModeCA bool
}

func newKernel(inner *device.Kernel, d *device.Device, types []paramType) (*Kernel, error) {
	k := &Kernel{inner: inner, device: d}
	err := inner.Use(func(f driver.Function) error {
		places, err := f.Params()
		for i, place := range places {
			p := param{Param: place}
			if len(types) == len(places) {
				p.paramType = types[i]
			}
			k.params, k.argsSize = append(k.params, p), place.Offset+place.Size
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	attributes, err := k.Attributes()
	if err != nil {
		return nil, err
	}
	k.maxThreads, k.staticShared = attributes.MaxThreadsPerBlock, attributes.StaticSharedBytes
	k.sharedAllowed.Store(int64(attributes.MaxDynamicSharedBytes))
	return k, nil
}

func (k *Kernel) resolve() (*device.Kernel, error) {
	if k == nil || k.inner == nil {
		return nil, unmade("kernel")
	}
	return k.inner, nil
}

func (k *Kernel) use(f func(driver.Function) error) error {
	return do(k, func(k *device.Kernel) error { return k.Use(f) })
}

// Name returns the name that the kernel was found by.
func (k *Kernel) Name() string { return peek(k, (*device.Kernel).Name) }

// Device returns the kernel's device.
func (k *Kernel) Device() *Device {
	return peek(k, func(*device.Kernel) *Device { return (*Device)(k.device) })
}

// Attributes returns the kernel's attributes.
func (k *Kernel) Attributes() (a KernelAttributes, err error) {
	var cacheMode int
	err = k.use(func(f driver.Function) (err error) {
		for attribute, field := range map[driver.Attribute]*int{
			driver.MaxThreadsPerBlock:      &a.MaxThreadsPerBlock,
			driver.Registers:               &a.Registers,
			driver.LocalBytes:              &a.LocalBytes,
			driver.StaticSharedBytes:       &a.StaticSharedBytes,
			driver.ConstBytes:              &a.ConstBytes,
			driver.MaxDynamicSharedBytes:   &a.MaxDynamicSharedBytes,
			driver.PreferredSharedCarveout: &a.SharedCarveout,
			driver.PTXVersion:              &a.PTXVersion,
			driver.BinaryVersion:           &a.BinaryVersion,
			driver.CacheModeCA:             &cacheMode,
		} {
			if *field, err = f.Attribute(attribute); err != nil && !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
		return nil
	})
	a.CacheModeCA = cacheMode != 0
	return a, err
}

// SetSharedCarveout hints at the percentage of the L1 cache to use as shared memory. -1 leaves it to the driver.
func (k *Kernel) SetSharedCarveout(percent int) error {
	if percent < -1 || percent > 100 {
		return errs.New(errs.Value, "a carveout of %d%% is not from -1 to 100", percent)
	}
	return k.use(func(f driver.Function) error { return f.SetAttribute(driver.PreferredSharedCarveout, percent) })
}

// allowShared opts in to more dynamic shared memory than a kernel gets by default.
func (k *Kernel) allowShared(bytes int) error {
	if limit := k.device.Properties().SharedMemoryPerBlockOptIn - k.staticShared; bytes < 0 || bytes > limit {
		return errs.New(errs.Value, "%d bytes of dynamic shared memory are not from 0 to %d", bytes, limit)
	}
	if int64(bytes) <= k.sharedAllowed.Load() {
		return nil
	}
	k.raising.Lock()
	defer k.raising.Unlock()
	allowed := max(bytes, int(k.sharedAllowed.Load()))
	err := k.use(func(f driver.Function) error { return f.SetAttribute(driver.MaxDynamicSharedBytes, allowed) })
	if err == nil {
		k.sharedAllowed.Store(int64(allowed))
	}
	return err
}

// Launch queues the kernel on s. Each argument is converted to its parameter's type, or refused:
//
//   - A pointer takes a contiguous Buffer of its element type; a *Memory, a MemoryPointer or a uintptr,
//     which have none; or nil. The kernel counts as writing to the argument unless the pointer is to const.
//   - A number takes any Go number that it can hold. Floats may be rounded, but never become integers.
//   - A vector, such as int2, takes a Go array or struct of the same numbers, such as [2]int32.
//   - Another struct takes a Go struct or array of numbers that has the same size.
//   - A cudaTextureObject_t takes a *Texture.
func (k *Kernel) Launch(s *Stream, config LaunchConfig, args ...any) error {
	if _, err := k.resolve(); err != nil {
		return err
	}
	stream, err := s.resolve()
	if err != nil {
		return err
	}
	if len(args) != len(k.params) {
		return errs.New(errs.Value, "kernel %s takes %d arguments, not %d", k.Name(), len(k.params), len(args))
	}
	geometry, err := config.geometry(k.maxThreads, k.device.Properties())
	if err == nil {
		err = k.allowShared(config.SharedBytes)
	}
	if err != nil {
		return fmt.Errorf("launching kernel %s: %w", k.Name(), err)
	}

	// Most launches fit in these, which stay on the stack.
	packed, uses := make([]byte, 256), make([]device.Access, 0, 8)
	if k.argsSize > len(packed) {
		packed = make([]byte, k.argsSize)
	}
	for i, arg := range args {
		p := &k.params[i]
		if uses, err = p.pack(packed[p.Offset:p.Offset+p.Size], arg, uses); err != nil {
			return fmt.Errorf("argument %d of kernel %s: %w", i+1, k.Name(), err)
		}
	}
	if geometry.Grid == [3]int{} {
		return nil
	}
	return stream.Launch(k.inner, &geometry, packed[:k.argsSize], uses)
}
