package npy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
)

// Writer appends rows to an .npy file. The header counts a batch only once all of it is written, so
// the file stays valid if a write fails or the process dies. Any goroutine may use a Writer.
type Writer struct {
	mu sync.Mutex
	// to is nil once the Writer is closed. file is the same, if the Writer opened it.
	to   io.WriterAt
	file *os.File
	// header counts the rows that have been written, and takes headerLength bytes.
	header       Header
	headerLength int
	// writing is the batch on its way, which has the header to itself. It keeps the first error.
	writing errgroup.Group
	// downloads lets a batch leave the device while the next is computed.
	downloads *cuda.Stream
}

// Create starts an .npy file of no rows, each of which will have the given shape. It replaces an old
// file at once.
func Create(path string, d ndarray.DType, rowShape ...int) (*Writer, error) {
	h, err := noRows(d, rowShape)
	if err != nil {
		return nil, err
	}
	err = replaceFile(path, func(w io.Writer) error {
		_, err := w.Write(h.encode(h.length()))
		return err
	})
	if err != nil {
		return nil, err
	}
	return OpenAppend(path)
}

// NewWriter is [Create] at the start of to, which Close leaves open.
func NewWriter(to io.WriterAt, d ndarray.DType, rowShape ...int) (*Writer, error) {
	h, err := noRows(d, rowShape)
	if err = errors.Join(err, checkNotNil("writer", to)); err != nil {
		return nil, err
	}
	if _, err := to.WriteAt(h.encode(h.length()), 0); err != nil {
		return nil, err
	}
	return &Writer{to: to, header: h, headerLength: h.length()}, nil
}

func noRows(d ndarray.DType, rowShape []int) (Header, error) {
	h := Header{DType: d, Shape: append([]int{0}, rowShape...)}
	return h, ndarray.Zeros(d, h.Shape...).Err()
}

// OpenAppend opens an .npy file to add rows to it. The file must be little-endian and in C order.
func OpenAppend(path string) (*Writer, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	src, err := openSource(context.Background(), f, nil)
	if err == nil {
		err = src.checkAppendable()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("appending to %s: %w", path, notEmpty(err)), f.Close())
	}
	return &Writer{to: f, file: f, header: src.Header, headerLength: src.headerLength}, nil
}

func (src *source) checkAppendable() error {
	switch {
	case len(src.Shape) == 0:
		return errs.New(errs.Shape, "an array with no axes has no rows")
	case src.data == nil || src.BigEndian || src.FortranOrder:
		return errs.New(errors.ErrUnsupported, "only a regular, little-endian file in C order can grow: load it and save it again")
	}
	// Anything else after the elements is what a failed write left.
	if _, _, err := readHeader(src.r); err == nil {
		return errs.New(errs.Value, "another array follows the first, and would be overwritten")
	}
	return nil
}

// Append runs an operand and adds it to the file. It has the file's dtype and, after its first axis,
// the shape of a row. Append returns once the batch before is written, while this one is still on its
// way; its inputs may be changed or freed at once. A failed write is reported by every later call.
func (w *Writer) Append(rows any) error {
	return w.locked(func() error {
		batch, err := ndarray.Scalar(rows).Eval()
		if err != nil {
			return err
		}
		if err = w.start(batch); err != nil {
			batch.Free()
		}
		return err
	})
}

func (w *Writer) locked(f func() error) error {
	if w == nil {
		return errs.New(errs.Value, "the Writer is nil")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.to == nil {
		return errs.New(os.ErrClosed, "the Writer is closed, or was never opened")
	}
	return f()
}

// start sends a batch on its way, and takes it over unless it fails.
func (w *Writer) start(batch *ndarray.Array) error {
	if err := w.writing.Wait(); err != nil {
		return err
	}
	grown, err := w.grownBy(Header{DType: batch.DType(), Shape: batch.Shape()})
	if err != nil {
		return err
	}
	place, err := cuda.Pointer(batch)
	if err != nil {
		return err
	}
	if d := place.Memory.Device(); w.downloads == nil || w.downloads.Device() != d {
		_ = w.closeStream() // A fault of the other device does not harm this batch.
		if w.downloads, err = d.NewStream(cuda.StreamOptions{}); err != nil {
			return err
		}
	}
	computed, err := (*device.Stream)(place.Memory.Stream()).Fence()
	if err != nil {
		return err
	}
	w.writing.Go(func() error {
		defer batch.Free()
		defer computed.Close()
		if err := computed.Wait(); err != nil {
			return err
		}
		return w.write(place, grown)
	})
	return nil
}

func (w *Writer) grownBy(batch Header) (Header, error) {
	h := w.header
	switch {
	case batch.DType != h.DType:
		return h, errs.New(errs.DType, "%v cannot be appended to %v: convert it with AsType", batch, h)
	case len(batch.Shape) == 0 || !slices.Equal(batch.Shape[1:], h.Shape[1:]):
		return h, errs.New(errs.Shape, "%v cannot be appended to %v", batch, h)
	}
	if h = h.withRows(h.Shape[0] + batch.Shape[0]); h.encode(w.headerLength) == nil {
		return h, errs.New(errs.Value, "the file's header has no room for %d rows: load it and save it again", h.Shape[0])
	}
	return h, layout.Check(h.Shape)
}

// end is the offset of the next row.
func (w *Writer) end() int64 { return int64(w.headerLength + w.header.Bytes()) }

func (w *Writer) write(batch cuda.MemoryPointer, grown Header) error {
	err := download(io.NewOffsetWriter(w.to, w.end()), w.downloads, batch, grown.Bytes()-w.header.Bytes())
	if err == nil {
		if _, err = w.to.WriteAt(grown.encode(w.headerLength), 0); err != nil {
			_, _ = w.to.WriteAt(w.header.encode(w.headerLength), 0) // in case part of the new one arrived
		}
	}
	if err != nil {
		return fmt.Errorf("appending after row %d: %w", w.header.Shape[0], err)
	}
	w.header = grown
	return w.downloads.Synchronize() // The stream is idle, and the block's next user need not wait for it.
}

// Flush waits until the file holds every row so far.
func (w *Writer) Flush() error { return w.locked(func() error { return w.writing.Wait() }) }

// Close flushes, and closes a file that the Writer opened. Like an os.File, it does not wait for the disk.
func (w *Writer) Close() error {
	return w.locked(func() error {
		err := errors.Join(w.writing.Wait(), w.closeStream())
		if w.to = nil; w.file != nil {
			// Part of a batch may lie past the end.
			err = errors.Join(err, w.file.Truncate(w.end()), w.file.Close())
		}
		return err
	})
}

func (w *Writer) closeStream() error {
	if w.downloads == nil {
		return nil
	}
	return w.downloads.Close()
}
