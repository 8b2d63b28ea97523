package npy

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
)

const (
	batchBytes = 16 << 20
	// batchSlots is one batch that is being read, one with the loop's body, and one under the kernels.
	batchSlots = 3
)

// Batches yields an .npy file as arrays of consecutive rows. Later batches are read and uploaded while
// the device works on earlier ones, and at most three take memory at once.
//
// A batch is freed when the loop's body ends; work that is queued by then is not disturbed, and Eval
// makes a copy to keep. An error, such as the context's, is the last thing yielded.
func Batches(ctx context.Context, path string, options ...Option) iter.Seq2[*ndarray.Array, error] {
	return func(yield func(*ndarray.Array, error) bool) {
		_, err := withFile(path, func(f *os.File) (any, error) { return nil, eachBatch(ctx, f, options, yield) })
		if err != nil {
			yield(nil, err)
		}
	}
}

// ReadBatches is [Batches] from a reader, which it reads ahead of the loop. Fortran order needs one that
// has ReadAt and Seek. A Read that is blocked when the loop ends is left to return by itself.
func ReadBatches(ctx context.Context, r io.Reader, options ...Option) iter.Seq2[*ndarray.Array, error] {
	return func(yield func(*ndarray.Array, error) bool) {
		if err := eachBatch(ctx, r, options, yield); err != nil {
			yield(nil, notEmpty(err))
		}
	}
}

// A slot holds a batch from its reading until the device has finished with it.
type slot struct {
	batch *ndarray.Array
	// memory is retained, so that its block goes to the slot's next batch and only once it is idle.
	memory *device.Memory
	// used follows the work that the loop's body queued.
	used *device.Fence
}

func (s *slot) clear() {
	s.batch.Free()
	if s.memory != nil {
		s.memory.Release()
	}
	if s.used != nil {
		s.used.Close()
	}
	*s = slot{}
}

// eachBatch returns nil if yield ends the loop.
func eachBatch(ctx context.Context, r io.Reader, options []Option, yield func(*ndarray.Array, error) bool) error {
	s, err := settle(options)
	if err = errors.Join(err, checkNotNil("context", ctx)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	src, err := openSource(ctx, r, s)
	if err != nil {
		return err
	}
	var slots [batchSlots]slot
	spent, ready := make(chan *slot, batchSlots), make(chan *slot, batchSlots)
	for i := range slots {
		spent <- &slots[i]
		defer slots[i].clear()
	}
	var reading errgroup.Group
	reading.Go(func() error {
		defer close(ready)
		return src.readAhead(spent, ready)
	})
	defer func() {
		cancel()
		_ = reading.Wait() // Its error has been returned, or the loop has ended for another cause.
	}()

	done := 0
	for next := range ready {
		if err := ctx.Err(); err != nil {
			return err
		}
		done += next.memory.Size()
		if !yield(next.batch, nil) {
			return nil
		}
		next.batch.Free()
		if next.used, err = next.memory.Stream().Fence(); err != nil {
			return err
		}
		spent <- next
		if s.progress != nil {
			s.progress(done, src.Bytes())
		}
	}
	return reading.Wait()
}

// readAhead fills slots, on a stream of its own.
func (src *source) readAhead(spent <-chan *slot, ready chan<- *slot) error {
	if len(src.Shape) == 0 {
		return errs.New(errs.Shape, "an array with no axes has no rows to make batches of")
	}
	uploads, err := src.stream.Device().NewStream(cuda.StreamOptions{})
	if err != nil {
		return err
	}
	defer uploads.Close()
	rows, step := src.Shape[0], src.batchRows
	if rowBytes := src.withRows(1).Bytes(); step == 0 && rowBytes > 0 {
		step = max(batchBytes/rowBytes, 1)
	}
	if step == 0 || step > rows {
		step = rows
	}
	for first := 0; first < rows; first += step {
		select {
		case s := <-spent:
			if err := src.refill(s, uploads, first, min(step, rows-first)); err != nil {
				return err
			}
			ready <- s
		case <-src.ctx.Done():
			return src.ctx.Err()
		}
	}
	return nil
}

// refill waits on the host for both streams, so that neither ever waits for the other on the device.
func (src *source) refill(s *slot, uploads *cuda.Stream, first, rows int) error {
	fill, err := src.rowFiller(first, rows)
	if err == nil && s.used != nil {
		err = s.used.Wait()
	}
	if err != nil {
		return err
	}
	s.clear()
	if s.batch, err = src.upload(uploads, src.withRows(rows), fill); err != nil {
		return err
	}
	view, err := s.batch.DeviceView()
	if err == nil {
		err = (*device.Memory)(view.Memory).Retain()
	}
	if err != nil {
		return err
	}
	s.memory = (*device.Memory)(view.Memory)
	return uploads.Synchronize()
}

// rowFiller reads the elements of some rows, in the file's order.
func (src *source) rowFiller(first, rows int) (filler, error) {
	scattered := src.FortranOrder && layout.Size(src.Shape[1:]) > 1
	switch {
	case src.data == nil && scattered:
		return nil, errs.New(errors.ErrUnsupported, "rows in Fortran order lie all over the file, so batches need a reader with ReadAt and Seek")
	case src.data == nil:
		return src.readOn, nil
	case !scattered:
		start := src.withRows(first).Bytes()
		return func(piece []byte, from int) error { return src.readAt(piece, start+from) }, nil
	}
	// The batch is a run from each column.
	size := src.DType.Size()
	run, column := rows*size, src.Shape[0]*size
	return func(piece []byte, from int) error {
		for len(piece) > 0 {
			n := min(len(piece), run-from%run)
			if err := src.readAt(piece[:n], from/run*column+first*size+from%run); err != nil {
				return err
			}
			piece, from = piece[n:], from+n
		}
		return nil
	}, nil
}
