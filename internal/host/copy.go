package host

import (
	"errors"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

func (s *stream) span(p driver.Ptr, size int) ([]byte, error) {
	return s.device.driver.memory.span(p, size)
}

func hostSpan(p unsafe.Pointer, size int) ([]byte, error) {
	if size < 0 || p == nil && size > 0 {
		return nil, errs.New(errs.Value, "cannot copy %d bytes at host address %p", size, p)
	}
	return bytesAt(p, size), nil
}

func (s *stream) queueCopy(dst, src []byte, dstErr, srcErr error) error {
	if err := errors.Join(dstErr, srcErr); err != nil {
		return err
	}
	return s.submit(operation{kind: "memcpy", run: func() { copy(dst, src) }})
}

func (s *stream) Copy(dst, src driver.Ptr, size int) error {
	to, toErr := s.span(dst, size)
	from, fromErr := s.span(src, size)
	return s.queueCopy(to, from, toErr, fromErr)
}

func (s *stream) CopyToDevice(dst driver.Ptr, src unsafe.Pointer, size int) error {
	to, toErr := s.span(dst, size)
	from, fromErr := hostSpan(src, size)
	return s.queueCopy(to, from, toErr, fromErr)
}

func (s *stream) CopyToHost(dst unsafe.Pointer, src driver.Ptr, size int) error {
	to, toErr := hostSpan(dst, size)
	from, fromErr := s.span(src, size)
	return s.queueCopy(to, from, toErr, fromErr)
}

func (s *stream) Memset(dst driver.Ptr, value byte, size int) error {
	to, err := s.span(dst, size)
	if err != nil {
		return err
	}
	return s.submit(operation{kind: "memset", run: func() { fill(to, value) }})
}

// fill copies a growing prefix, up to a size that stays in the cache.
func fill(to []byte, value byte) {
	for done := copy(to, []byte{value}); done < len(to); {
		done += copy(to[done:], to[:min(done, 16<<10)])
	}
}
