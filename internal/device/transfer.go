package device

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

const (
	// slabUpload is the largest upload that shares a chunk with others.
	slabUpload = smallChunk / 4
	// leastPiece is the smallest share of a transfer that is worth a goroutine.
	leastPiece = 256 << 10
	// transferWorkers is about how many cores it takes to copy as fast as the bus.
	transferWorkers = 12
)

// A slab is the chunk that a stream's small uploads fill one after another, so that they share an event.
type slab struct {
	chunk *chunk
	used  int
}

func writeBytes(m *Memory, offset, size int) Access {
	return Access{m, Write, m.Bytes(offset, size)}
}

func (m *Memory) at(offset int) driver.Ptr { return m.Ptr() + driver.Ptr(offset) }

// copying queues a copy or a fill of size bytes. An empty one is only checked.
func (s *Stream) copying(size int, uses []Access, spared leniency, work func(driver.Stream) error) error {
	return s.queue(uses, nil, spared, func(drv driver.Stream) error {
		if size == 0 {
			return nil
		}
		counts.copies.Add(1)
		return work(drv)
	})
}

// Upload queues a copy of src, which may be reused on return. It waits for the stream only when
// many megabytes are already on their way. A graph keeps the bytes as they were during the capture.
func (s *Stream) Upload(dst *Memory, offset int, src []byte) error {
	s = s.Current()
	if err := dst.CheckRange(offset, len(src)); err != nil {
		return err
	}
	switch {
	case s.Capturing():
		return s.uploadCaptured(dst, offset, src)
	case len(src) <= slabUpload:
		return s.uploadSmall(dst, offset, src)
	}
	return s.inPieces(dst, len(src), func(c *chunk, from, size int) (*timeline, error) {
		copy(c.bytes, src[from:from+size])
		return s.line, s.copying(size, []Access{writeBytes(dst, offset+from, size)}, strict, func(drv driver.Stream) error {
			if err := drv.CopyToDevice(dst.at(offset+from), c.at(0), size); err != nil {
				return err
			}
			return drv.Record(c.copied)
		})
	})
}

func (s *Stream) uploadSmall(dst *Memory, offset int, src []byte) error {
	return s.copying(len(src), []Access{writeBytes(dst, offset, len(src))}, strict, func(drv driver.Stream) error {
		t, staging := s.line, &s.device.staging
		if full := t.slab.chunk; full != nil && t.slab.used+len(src) > len(full.bytes) {
			if err := drv.Record(full.copied); err != nil {
				return err
			}
			staging.give(full, t)
			t.slab = slab{}
		}
		if t.slab.chunk == nil {
			c, err := staging.take(t, smallChunk)
			if err != nil {
				return err
			}
			t.slab.chunk = c
		}
		const alignment = 16
		from := t.slab.used
		t.slab.used += (len(src) + alignment - 1) / alignment * alignment
		copy(t.slab.chunk.bytes[from:], src)
		return drv.CopyToDevice(dst.at(offset), t.slab.chunk.at(from), len(src))
	})
}

func (s *Stream) uploadCaptured(dst *Memory, offset int, src []byte) error {
	constant, err := s.stage(src)
	if err != nil {
		return err
	}
	defer constant.Free()
	return s.Copy(dst, offset, constant, 0, len(src))
}

// stage returns a pinned copy of src.
func (s *Stream) stage(src []byte) (*Memory, error) {
	m, err := s.device.scratch[Pinned].Alloc(s, len(src))
	if err != nil {
		return nil, err
	}
	m.block.settle()
	copy(unsafe.Slice((*byte)(m.block.host), len(src)), src)
	return m, nil
}

// Download fills dst, after the work queued so far.
func (s *Stream) Download(dst []byte, src *Memory, offset int) error {
	s = s.Current()
	if err := src.CheckRange(offset, len(dst)); err != nil {
		return err
	}
	if err := s.Running("reading memory on the host"); err != nil {
		return err
	}
	counts.syncs.Add(1)
	if err := src.BadIndex(layout.Bytes(offset, len(dst))); err != nil {
		return err
	}
	return s.inPieces(src, len(dst), func(c *chunk, from, size int) (*timeline, error) {
		alone := size == len(dst)
		err := s.copying(size, []Access{{Memory: src}}, strict, func(drv driver.Stream) error {
			if err := drv.CopyToHost(c.at(0), src.at(offset+from), size); err != nil || alone {
				return err
			}
			return drv.Record(c.copied)
		})
		switch {
		case err != nil:
		case alone:
			err = s.line.synchronize()
		default:
			err = c.copied.Synchronize()
		}
		if err == nil {
			copy(dst[from:from+size], c.bytes)
		}
		return nil, err
	})
}

// inPieces splits a transfer among goroutines. move returns the timeline that goes on using its chunk.
func (s *Stream) inPieces(m *Memory, total int, move func(c *chunk, from, size int) (*timeline, error)) error {
	if err := m.Retain(); err != nil {
		return err
	}
	defer m.Release()
	staging := &s.device.staging
	piece := func(from, size int) error {
		c, err := staging.take(s.line, size)
		if err != nil {
			return err
		}
		reader, err := move(c, from, size)
		if err != nil {
			_ = s.line.synchronize() // The copy may be queued although its event is not.
		}
		staging.give(c, reader)
		return err
	}
	if total <= leastPiece {
		return piece(0, total)
	}
	workers := min(runtime.GOMAXPROCS(0), transferWorkers, total/leastPiece)
	step := min((total/workers+granule)/granule*granule, largeChunk)
	var group errgroup.Group
	var taken atomic.Int64
	for range workers {
		group.Go(func() error {
			for {
				from := int(taken.Add(int64(step))) - step
				if from >= total {
					return nil
				}
				if err := piece(from, min(step, total-from)); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// Copy queues a copy between any two memories of one driver: pinned, on the stream's device, or one
// of them on another device.
func (s *Stream) Copy(dst *Memory, dstOffset int, src *Memory, srcOffset, size int) error {
	s = s.Current()
	if err := dst.CheckRange(dstOffset, size); err != nil {
		return err
	}
	if err := src.CheckRange(srcOffset, size); err != nil {
		return err
	}
	to, from := dst.stream.device, src.stream.device
	if to.kind != from.kind || to != s.device && from != s.device {
		return errs.New(errs.Device, "a stream on %v cannot copy from %v to %v", s.device, from, to)
	}
	if dst == src && dstOffset < srcOffset+size && srcOffset < dstOffset+size {
		return errs.New(errs.Value, "the source and the destination of the copy overlap")
	}
	return s.copying(size, []Access{{Memory: src}, writeBytes(dst, dstOffset, size)}, anyDevice, func(drv driver.Stream) error {
		return drv.Copy(dst.at(dstOffset), src.at(srcOffset), size)
	})
}

// Memset queues the filling of size bytes with value.
func (s *Stream) Memset(dst *Memory, offset int, value byte, size int) error {
	s = s.Current()
	if err := dst.CheckRange(offset, size); err != nil {
		return err
	}
	return s.copying(size, []Access{writeBytes(dst, offset, size)}, strict, func(drv driver.Stream) error {
		return drv.Memset(dst.at(offset), value, size)
	})
}
