package npy

import (
	"context"
	"io"
	"reflect"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/elementwise"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
)

// Where the length is unknown, an allocation is at most the larger of unprovenBytes and growth times
// the bytes that have arrived.
const (
	unprovenBytes = 32 << 20
	growth        = 4
)

// A source is a file whose header has been read.
type source struct {
	Header
	*settings
	ctx context.Context
	// r is just past the header, which took headerLength bytes.
	r            io.Reader
	headerLength int
	// data holds the elements if r allows random access, and is nil if not.
	data *io.SectionReader
	// arrived counts the bytes of elements that r has given.
	arrived int
}

type randomAccess interface {
	io.ReaderAt
	io.Seeker
}

// remainder returns what is left of r if it allows random access, which a pipe's os.File does not.
func remainder(r io.Reader) *io.SectionReader {
	file, ok := r.(randomAccess)
	if !ok {
		return nil
	}
	position, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil
	}
	if _, err := file.Seek(position, io.SeekStart); err != nil || end <= position {
		return nil
	}
	return io.NewSectionReader(file, position, end-position)
}

// openSource reads a header. If r allows random access, it moves r past the elements too.
func openSource(ctx context.Context, r io.Reader, s *settings) (src *source, err error) {
	if err := checkNotNil("reader", r); err != nil {
		return nil, err
	}
	src = &source{settings: s, ctx: ctx, r: r}
	file := remainder(r)
	if file == nil && ctx.Done() != nil {
		src.r = &cancellable{ctx: ctx, r: r}
	}
	if src.Header, src.headerLength, err = readHeader(src.r); err != nil || file == nil {
		return src, err
	}
	if err := src.checkHeld(int(file.Size())); err != nil {
		return nil, err
	}
	src.data = io.NewSectionReader(file, int64(src.headerLength), int64(src.Bytes()))
	_, err = r.(io.Seeker).Seek(int64(src.Bytes()), io.SeekCurrent)
	return src, err
}

func checkNotNil(what string, value any) error {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return errs.New(errs.Value, "the %s is nil", what)
	}
	return nil
}

// checkHeld refuses a header that claims more than a file of the given size holds.
func (src *source) checkHeld(size int) error {
	if held := size - src.headerLength; held < src.Bytes() {
		return errs.New(io.ErrUnexpectedEOF, "the file is truncated: its header claims %d bytes (%v), and it holds %d",
			src.Bytes(), src.Header, held)
	}
	return nil
}

// A filler reads the piece that starts at byte from of an array.
type filler func(piece []byte, from int) error

func (src *source) readAt(piece []byte, from int) error {
	_, err := io.ReadFull(io.NewSectionReader(src.data, int64(from), int64(len(piece))), piece)
	return err
}

func (src *source) readOn(piece []byte, _ int) error {
	n, err := io.ReadFull(src.r, piece)
	src.arrived += n
	return err
}

// whole returns all the elements as an array.
func (src *source) whole() (*ndarray.Array, error) {
	if src.data == nil {
		return src.upload(src.stream, src.Header, src.readOn)
	}
	return src.upload(src.stream, src.Header, src.readAt)
}

// upload makes an array of what fill reads. The work goes to via, and the array belongs to src.stream.
func (src *source) upload(via *cuda.Stream, h Header, fill filler) (_ *ndarray.Array, err error) {
	total := h.Bytes()
	if src.maxBytes > 0 && total > src.maxBytes {
		return nil, errs.New(errs.Value, "%v takes %d bytes, and MaxBytes is %d", h, total, src.maxBytes)
	}
	var m *cuda.Memory
	defer func() {
		if err != nil {
			m.Free()
		}
	}()
	for m == nil || m.Size() < total {
		have, size := m.Size(), total
		for src.data == nil && size > max(unprovenBytes, growth*src.arrived) {
			size = (size + growth - 1) / growth
		}
		if m, err = src.enlarge(via, m, size); err != nil {
			return nil, err
		}
		err = (*device.Stream)(via).UploadFlow((*device.Memory)(m), have, device.Flow{
			Size: size - have, InOrder: src.data == nil,
			Move: func(piece []byte, from int) error {
				if err := src.ctx.Err(); err != nil || len(piece) == 0 {
					return err
				}
				return fill(piece, have+from)
			},
		})
		if err != nil {
			return nil, cutShort(err, "elements, which its header gives as "+src.String())
		}
	}
	if err := makeNative(via, m, h); err != nil {
		return nil, err
	}
	return ndarray.FromView(cuda.View{Memory: m, DType: h.DType, Shape: h.Shape, Strides: h.strides()})
}

// enlarge returns memory of the given size that starts with the bytes of old, which it frees.
func (src *source) enlarge(via *cuda.Stream, old *cuda.Memory, size int) (*cuda.Memory, error) {
	defer old.Free()
	m, err := src.stream.Alloc(size)
	if err == nil && old != nil {
		err = via.Copy(m.At(0), old.At(0), old.Size())
	}
	return m, err
}

func (h Header) strides() []int {
	strides := layout.Contiguous(h.Shape).Strides
	if h.FortranOrder {
		step := 1
		for axis, extent := range h.Shape {
			strides[axis] = step
			step *= max(extent, 1)
		}
	}
	return strides
}

var swapBytes = elementwise.New("T x", "T y",
	"y = 0; for (int b = 0; b < (int)sizeof(T); b++) y = (T)(y << 8 | (x >> 8 * b & 0xff))", "swap_bytes")

// wordTypes holds the unsigned integers by their sizes.
var wordTypes = [...]ndarray.DType{1: ndarray.Uint8, 2: ndarray.Uint16, 4: ndarray.Uint32, 8: ndarray.Uint64}

// makeNative rewrites a file's bytes in place as the device needs them: little-endian, and bools as 0 or 1.
func makeNative(via *cuda.Stream, m *cuda.Memory, h Header) error {
	if !h.BigEndian && h.DType != ndarray.Bool {
		return nil
	}
	size := h.DType.Real().Size()
	words, err := ndarray.FromView(cuda.View{Memory: m, DType: wordTypes[size], Shape: []int{m.Size() / size}, Strides: []int{1}})
	if err != nil {
		return err
	}
	if h.BigEndian {
		return words.Assign(ndarray.Map(swapBytes, words).On(via))
	}
	return words.Assign(words.Minimum(1).On(via))
}
