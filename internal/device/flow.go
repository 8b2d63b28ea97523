package device

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/internal/driver"
)

const (
	// leastPiece is the smallest share of a transfer that is worth a goroutine.
	leastPiece = 256 << 10
	// transferWorkers is about how many cores it takes to copy as fast as the bus.
	transferWorkers = 12
)

// A Flow is the host's end of a transfer, which passes through pinned chunks a piece at a time.
type Flow struct {
	Size int
	// InOrder asks for one piece after another. Otherwise several goroutines call Move at once.
	InOrder bool
	// Move fills or empties a piece, which starts at byte from of the transfer. It must not keep the piece.
	Move func(piece []byte, from int) error
}

// UploadFlow queues copies of the pieces that f fills.
func (s *Stream) UploadFlow(dst *Memory, offset int, f Flow) error {
	s = s.Current()
	if err := dst.CheckRange(offset, f.Size); err != nil {
		return err
	}
	if err := s.Running("reading a file"); err != nil {
		return err
	}
	return s.inPieces(dst, f, func(c *chunk, from, size int) (*timeline, error) {
		if err := f.Move(c.bytes[:size], from); err != nil {
			return nil, err
		}
		return s.line, s.copying(size, []Access{writeBytes(dst, offset+from, size)}, strict, func(drv driver.Stream) error {
			if err := drv.CopyToDevice(dst.at(offset+from), c.at(0), size); err != nil {
				return err
			}
			return drv.Record(c.copied)
		})
	})
}

// DownloadFlow gives f the bytes, after the work queued so far.
func (s *Stream) DownloadFlow(src *Memory, offset int, f Flow) error {
	s = s.Current()
	if err := s.checkDownload(src, offset, f.Size); err != nil {
		return err
	}
	counts.syncs.Add(1)
	return s.inPieces(src, f, func(c *chunk, from, size int) (*timeline, error) {
		alone := size == f.Size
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
		if err != nil {
			return nil, err
		}
		return nil, f.Move(c.bytes[:size], from)
	})
}

// withChunk lends a chunk to use, which returns the timeline that goes on using it, if any.
func (s *Stream) withChunk(size int, use func(*chunk) (*timeline, error)) error {
	c, err := s.device.staging.take(s.line, size)
	if err != nil {
		return err
	}
	reader, err := use(c)
	if err != nil {
		_ = s.line.synchronize() // The copy may be queued although its event is not.
	}
	s.device.staging.give(c, reader)
	return err
}

// inPieces splits a transfer among goroutines. move returns the timeline that goes on using its chunk.
func (s *Stream) inPieces(m *Memory, f Flow, move func(c *chunk, from, size int) (*timeline, error)) error {
	if err := m.Retain(); err != nil {
		return err
	}
	defer m.Release()
	total := f.Size
	piece := func(from, size int) error {
		return s.withChunk(size, func(c *chunk) (*timeline, error) { return move(c, from, size) })
	}
	if total <= leastPiece {
		return piece(0, total)
	}
	workers := min(runtime.GOMAXPROCS(0), transferWorkers, total/leastPiece)
	if f.InOrder {
		workers = 1
	}
	step := min((total/workers+granule)/granule*granule, largeChunk)
	var taken atomic.Int64
	work := func() error {
		for {
			from := int(taken.Add(int64(step))) - step
			if from >= total {
				return nil
			}
			if err := piece(from, min(step, total-from)); err != nil {
				taken.Store(int64(total)) // The others stop too.
				return err
			}
		}
	}
	if workers == 1 {
		return work()
	}
	var group errgroup.Group
	for range workers {
		group.Go(work)
	}
	return group.Wait()
}
