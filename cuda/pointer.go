package cuda

import "github.com/gonda/gonda/internal/device"

// MemoryPointer is a place in a Memory. Whatever uses it checks the bounds.
type MemoryPointer struct {
	Memory *Memory
	// Offset counts bytes.
	Offset int
}

// Add returns the pointer that lies so many bytes further on.
func (p MemoryPointer) Add(bytes int) MemoryPointer { return p.Memory.At(p.Offset + bytes) }

// Address returns the device address, for another library. It keeps nothing alive, and gonda knows
// of work through it only inside Stream.Submit.
func (p MemoryPointer) Address() (uintptr, error) {
	return get(p.Memory, func(m *device.Memory) (uintptr, error) {
		if err := m.Retain(); err != nil {
			return 0, err
		}
		defer m.Release()
		return uintptr(p.address()), m.CheckRange(p.Offset, 0)
	})
}

func (p MemoryPointer) inner() *device.Memory { return (*device.Memory)(p.Memory) }

func (p MemoryPointer) address() uint64 { return uint64(p.inner().Ptr()) + uint64(p.Offset) }

// Upload queues a copy of src to dst. src may be changed as soon as Upload returns.
// T is a number, or an array or struct of numbers.
func Upload[T any](s *Stream, dst MemoryPointer, src []T) error {
	bytes, err := bytesOf(src)
	if err != nil {
		return err
	}
	return do(s, func(s *device.Stream) error { return s.Upload(dst.inner(), dst.Offset, bytes) })
}

// Download fills dst from src, after the work queued so far. To read without blocking, Copy to pinned memory.
func Download[T any](s *Stream, dst []T, src MemoryPointer) error {
	bytes, err := bytesOf(dst)
	if err != nil {
		return err
	}
	return do(s, func(s *device.Stream) error { return s.Download(bytes, src.inner(), src.Offset) })
}

// Copy queues a copy of size bytes. Either end may be pinned memory, and one may be on another device.
func (s *Stream) Copy(dst, src MemoryPointer, size int) error {
	return do(s, func(s *device.Stream) error { return s.Copy(dst.inner(), dst.Offset, src.inner(), src.Offset, size) })
}

// Memset queues the filling of size bytes with value.
func (s *Stream) Memset(dst MemoryPointer, value byte, size int) error {
	return do(s, func(s *device.Stream) error { return s.Memset(dst.inner(), dst.Offset, value, size) })
}

// CopyFrom is Stream.Copy on p's own stream, and returns when the copy is complete.
func (p MemoryPointer) CopyFrom(src MemoryPointer, size int) error {
	return p.blocking(func(s *Stream) error { return s.Copy(p, src, size) })
}

// Memset is Stream.Memset on p's own stream, and returns when the bytes are set.
func (p MemoryPointer) Memset(value byte, size int) error {
	return p.blocking(func(s *Stream) error { return s.Memset(p, value, size) })
}

func (p MemoryPointer) blocking(queue func(*Stream) error) error {
	return do(p.Memory, func(m *device.Memory) error {
		s := m.Stream()
		if err := s.Running("a blocking copy or fill"); err != nil {
			return err
		}
		if err := queue((*Stream)(s)); err != nil {
			return err
		}
		return s.Synchronize()
	})
}
