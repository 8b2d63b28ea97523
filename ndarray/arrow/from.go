package arrow

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// Option is a setting for the functions that make arrays.
type Option func(*importer)

// On names the stream, and so the device, that the arrays belong to.
func On(stream *cuda.Stream) Option { return func(im *importer) { im.stream = stream } }

// Fill puts a Go number or bool in the place of each null. It must fit every column that has nulls.
func Fill(value any) Option { return func(im *importer) { im.fill = value } }

// FromArray copies an Arrow array, which may be a slice of another, to the device.
func FromArray(a arrow.Array, options ...Option) (*ndarray.Array, error) {
	return firstValues(importColumns(a, false, options))
}

// FromChunked copies a chunked column, such as a table's, into one array.
func FromChunked(c *arrow.Chunked, options ...Option) (*ndarray.Array, error) {
	return firstValues(importColumns(c, false, options))
}

// FromRecordBatch copies each column into an array. ndarray.Stack(1, columns) makes a matrix of them.
func FromRecordBatch(r arrow.RecordBatch, options ...Option) ([]*ndarray.Array, error) {
	columns, _, err := importColumns(r, false, options)
	return columns, err
}

// FromArrayMasked is [FromArray] with a mask of the same shape that, as in numpy.ma, is true at each
// null. The values there are zero, or the [Fill].
func FromArrayMasked(a arrow.Array, options ...Option) (values, mask *ndarray.Array, err error) {
	return first(importColumns(a, true, options))
}

// FromChunkedMasked is [FromArrayMasked] for a chunked column.
func FromChunkedMasked(c *arrow.Chunked, options ...Option) (values, mask *ndarray.Array, err error) {
	return first(importColumns(c, true, options))
}

// FromRecordBatchMasked is [FromArrayMasked] for each column.
func FromRecordBatchMasked(r arrow.RecordBatch, options ...Option) (columns, masks []*ndarray.Array, err error) {
	return importColumns(r, true, options)
}

func first(columns, masks []*ndarray.Array, err error) (_, _ *ndarray.Array, _ error) {
	if err != nil {
		return nil, nil, err
	}
	return columns[0], masks[0], nil
}

func firstValues(columns, masks []*ndarray.Array, err error) (*ndarray.Array, error) {
	values, _, err := first(columns, masks, err)
	return values, err
}

// An importer owns the arrays that it makes until they are handed over.
type importer struct {
	ndarray.Scope
	stream *cuda.Stream
	fill   any
	masked bool
}

func newImporter(options []Option) (*importer, error) {
	im := new(importer)
	for _, option := range options {
		if option != nil {
			option(im)
		}
	}
	var err error
	if im.stream == nil {
		im.stream, err = cuda.DefaultStream()
	}
	return im, err
}

// importColumns takes an array, a chunked column or a record batch. The masks are nil unless masked is set.
func importColumns(source any, masked bool, options []Option) (_, _ []*ndarray.Array, err error) {
	im, err := newImporter(options)
	if err != nil {
		return nil, nil, err
	}
	defer im.Free()
	defer catchArrow(source, &err)
	if im.masked = masked; masked && im.fill == nil {
		im.fill = 0
	}
	var columns, masks []*ndarray.Array
	add := func(name string, t arrow.DataType, chunks ...arrow.Array) error {
		values, mask, err := im.column(t, chunks)
		if columns, masks = append(columns, values), append(masks, mask); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	switch s := source.(type) {
	case arrow.Array:
		err = add("Arrow array", s.DataType(), s)
	case *arrow.Chunked:
		err = add("Arrow column", s.DataType(), s.Chunks()...)
	case arrow.RecordBatch:
		for i := 0; i < int(s.NumCols()) && err == nil; i++ {
			err = add(fmt.Sprintf("Arrow column %q", s.ColumnName(i)), s.Column(i).DataType(), s.Column(i))
		}
	default:
		err = errs.New(errs.Value, "the Arrow array or record batch is nil")
	}
	if err != nil {
		return nil, nil, err
	}
	for _, a := range slices.Concat(columns, masks) {
		_, _ = im.Keep(a) // column has returned any error.
	}
	return columns, masks, nil
}

func (im *importer) column(t arrow.DataType, chunks []arrow.Array) (values, mask *ndarray.Array, err error) {
	d, err := dtypeOf(t)
	if err != nil {
		return nil, nil, err
	}
	shape := []int{totalLen(chunks)}
	// valid has a bit for each element of every level of lists that has nulls.
	var valid []ndarray.Expr
	for {
		if nulls := totalNulls(chunks); nulls > 0 {
			if im.fill == nil {
				return nil, nil, errs.New(errs.Value, "it has nulls (%d): give a Fill, or ask for the mask", nulls)
			}
			valid = append(valid, im.bits(chunks, 0).Reshape(shape...))
		}
		list, ok := t.(*arrow.FixedSizeListType)
		if !ok {
			break
		}
		t, shape, chunks = list.Elem(), append(shape, int(list.Len())), listElements(chunks, int(list.Len()))
		for _, chunk := range chunks {
			defer chunk.Release()
		}
		for i := range valid {
			valid[i] = valid[i].ExpandDims(-1)
		}
	}
	if values, err = im.values(d, chunks, shape); err != nil {
		return nil, nil, err
	}
	present := ndarray.Ones(ndarray.Bool, shape...).On(im.stream)
	for _, level := range valid {
		present = present.LogicalAnd(level)
	}
	if valid != nil {
		im.Assign(values, present.Where(values, ndarray.Full(values.DType(), im.fill)))
	}
	if im.masked {
		mask = im.Eval(present.LogicalNot())
	}
	return values, mask, im.Err()
}

func totalLen(chunks []arrow.Array) (total int) {
	for _, chunk := range chunks {
		total += chunk.Len()
	}
	return total
}

func totalNulls(chunks []arrow.Array) (total int) {
	for _, chunk := range chunks {
		total += chunk.NullN()
	}
	return total
}

// listElements returns what the lists hold, for the caller to release.
func listElements(lists []arrow.Array, width int) (elements []arrow.Array) {
	for _, list := range lists {
		start := list.Data().Offset() * width
		elements = append(elements, array.NewSlice(list.(*array.FixedSizeList).ListValues(), int64(start), int64(start+list.Len()*width)))
	}
	return elements
}

func (im *importer) values(d ndarray.DType, chunks []arrow.Array, shape []int) (*ndarray.Array, error) {
	if d == ndarray.Bool {
		return im.Eval(im.bits(chunks, 1).Reshape(shape...)), nil
	}
	values := im.Own(ndarray.EmptyOn(im.stream, d, shape...))
	to, err := cuda.Pointer(values)
	for _, chunk := range chunks {
		if err == nil {
			bytes := elementBytes(chunk.Data(), d)
			err, to = cuda.Upload(im.stream, to, bytes), to.Add(len(bytes))
		}
	}
	return values, err
}

func elementBytes(data arrow.ArrayData, d ndarray.DType) []byte {
	if data.Len() == 0 {
		return nil
	}
	return slices.Clip(data.Buffers()[1].Bytes())[data.Offset()*d.Size():][:data.Len()*d.Size()]
}

// bits joins one bitmap of each chunk, and spreads it into bools on the device. Buffer 0 tells the
// valid elements, and buffer 1 holds booleans.
func (im *importer) bits(chunks []arrow.Array, buffer int) ndarray.Expr {
	count, at := totalLen(chunks), 0
	joined := make([]byte, bitutil.BytesForBits(int64(count)))
	for _, chunk := range chunks {
		switch data := chunk.Data(); {
		case data.Len() == 0:
		case buffer == 0 && chunk.NullN() == 0:
			bitutil.SetBitsTo(joined, int64(at), int64(data.Len()), true)
		default:
			bitutil.CopyBitmap(data.Buffers()[buffer].Bytes(), data.Offset(), data.Len(), joined, at)
		}
		at += chunk.Len()
	}
	packed := im.Own(ndarray.FromSliceOn(im.stream, joined, len(joined), 1))
	return packed.RightShift(ndarray.Arange(ndarray.Uint8, 8)).BitwiseAnd(1).AsType(ndarray.Bool).Ravel().Slice(ndarray.To(count))
}
