package device

import (
	"fmt"
	"math/bits"

	"github.com/gonda/gonda/internal/errs"
)

// Space is where memory lies.
type Space int

const (
	// Global is the device's own memory.
	Global Space = iota
	// Pinned is page-locked host memory, which kernels can reach too.
	Pinned
)

// Allocator is a source of memory.
type Allocator interface {
	// Alloc returns size bytes that belong to s.
	Alloc(s *Stream, size int) (*Memory, error)
}

// Pool returns the pool that the device starts with for a space.
func (d *Device) Pool(space Space) *Pool { return d.pools[space] }

// Allocator returns the device's current allocator for a space.
func (d *Device) Allocator(space Space) Allocator { return *d.allocators[space].Load() }

// SetAllocator changes where later allocations come from.
func (d *Device) SetAllocator(space Space, a Allocator) { d.allocators[space].Store(&a) }

// Alloc returns size bytes from the device's current allocator. They belong to s.
func (s *Stream) Alloc(size int) (*Memory, error) {
	s = s.Current()
	if s.Capturing() {
		if m := s.capture.recycle(s, size); m != nil {
			return m, nil
		}
	}
	return s.device.Allocator(Global).Alloc(s, size)
}

// OutOfMemoryError says why an allocation failed. Its figures are bytes.
type OutOfMemoryError struct {
	// Device describes the device.
	Device    string
	Requested int
	// InUse and Limit are the pool's. A Limit of 0 is none.
	InUse, Limit int
	// Free and Total are the device's.
	Free, Total int
	// Pinned is set where page-locked host memory ran out.
	Pinned bool
}

func (e *OutOfMemoryError) Error() string {
	text := fmt.Sprintf("out of memory on %s: %s requested with %s in use", e.Device, FormatBytes(e.Requested), FormatBytes(e.InUse))
	if e.Limit > 0 {
		text += " and a pool limit of " + FormatBytes(e.Limit)
	}
	if e.Pinned {
		return text + " (pinned host memory)"
	}
	return text + fmt.Sprintf(" (the device has %s free of %s)", FormatBytes(e.Free), FormatBytes(e.Total))
}

func (e *OutOfMemoryError) Unwrap() error { return errs.OutOfMemory }

// FormatBytes writes a size for people.
func FormatBytes(n int) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	power := (bits.Len(uint(n)) - 1) / 10
	return fmt.Sprintf("%.1f %ciB", float64(n)/float64(int(1)<<(10*power)), " KMGTPE"[power])
}

// Size classes are multiples of granule, eight to each doubling, so a large block wastes under an eighth.
const (
	granule       = 512
	maxAllocation = 1 << 46
	classCount    = 8 * 40
)

// classOf returns the smallest class that holds size bytes.
func classOf(size int) int {
	last := uint(max(size-1, 0) / granule)
	shift := max(bits.Len(last)-4, 0)
	return 8*shift + int(last>>shift)
}

func classSize(class int) int {
	shift := max(class/8-1, 0)
	return (class - 8*shift + 1) << shift * granule
}
