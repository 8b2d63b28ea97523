package arrow

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/ndarray"
)

// Masked is a column with nulls, for [ToArray], [ToChunked] and [ToRecordBatch]. Both fields are
// operands. Mask is boolean, broadcasts to the shape of Values, and is true at each null.
type Masked struct{ Values, Mask any }

// ToArray runs an operand or a [Masked] and returns it as an Arrow array. Axes after the first become
// fixed-size lists.
func ToArray(column any) (arrow.Array, error) {
	arrays, err := export([]any{column})
	if err != nil {
		return nil, err
	}
	return arrays[0], nil
}

// ToChunked is [ToArray] for each chunk of one column.
func ToChunked[V any](chunks ...V) (*arrow.Chunked, error) {
	if len(chunks) == 0 {
		return nil, errs.New(errs.Value, "a column needs a chunk to take its type from")
	}
	arrays, err := export(chunks)
	if err != nil {
		return nil, err
	}
	for i, a := range arrays {
		defer a.Release()
		if !arrow.TypeEqual(a.DataType(), arrays[0].DataType()) {
			return nil, errs.New(errs.DType, "chunk %d is %v, but the first is %v", i, a.DataType(), arrays[0].DataType())
		}
	}
	return arrow.NewChunked(arrays[0].DataType(), arrays), nil
}

// ToRecordBatch is [ToArray] for named columns of one length, which are run together. A matrix gives
// its columns with Unstack(1). Only the fields of [Masked] columns are nullable.
func ToRecordBatch[V any](names []string, columns ...V) (arrow.RecordBatch, error) {
	if len(names) != len(columns) {
		return nil, errs.New(errs.Value, "%d names do not go with %d columns", len(names), len(columns))
	}
	arrays, err := export(columns)
	if err != nil {
		return nil, err
	}
	fields, rows := make([]arrow.Field, len(arrays)), 0
	for i, a := range arrays {
		defer a.Release()
		if rows = arrays[0].Len(); a.Len() != rows {
			return nil, errs.New(errs.Shape, "column %q has %d rows, but %q has %d", names[i], a.Len(), names[0], rows)
		}
		_, masked := any(columns[i]).(Masked)
		fields[i] = arrow.Field{Name: names[i], Type: a.DataType(), Nullable: masked}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows)), nil
}

// An outgoing is a column whose buffers are filled by running its results.
type outgoing struct {
	ndarray.Expr
	results         []ndarray.Result
	validity, value *memory.Buffer
}

func export[V any](columns []V) ([]arrow.Array, error) {
	var results []ndarray.Result
	pending := make([]outgoing, len(columns))
	for i, column := range columns {
		if err := pending[i].prepare(column); err != nil {
			return nil, fmt.Errorf("making Arrow column %d: %w", i, err)
		}
		results = append(results, pending[i].results...)
	}
	if err := ndarray.Run(results...); err != nil {
		return nil, err
	}
	arrays := make([]arrow.Array, len(columns))
	for i := range pending {
		arrays[i] = pending[i].array()
	}
	return arrays, nil
}

func (o *outgoing) prepare(column any) error {
	masked, hasMask := column.(Masked)
	if hasMask {
		column = masked.Values
	}
	o.Expr = ndarray.Scalar(column)
	device, err := cuda.DefaultDevice()
	switch {
	case err != nil:
		return err
	case o.Err() != nil:
		return o.Err()
	case counterparts[o.DType()].DataType == nil:
		return errs.New(errs.DType, "Arrow has no %v: give it Real and Imag", o.DType())
	case o.NDim() == 0:
		return errs.New(errs.Shape, "a column needs an axis")
	case o.Size() > device.Properties().TotalMemory/o.DType().Size(): // Go would end the process over the buffer.
		return errs.New(errs.OutOfMemory, "%v of shape %s is more than the device holds", o.DType(), layout.Format(o.Shape()))
	}
	for _, width := range o.Shape()[1:] {
		if width == 0 || int(int32(width)) != width {
			return errs.New(errs.Shape, "the rows of shape %s do not fit Arrow's fixed-size lists", layout.Format(o.Shape()))
		}
	}
	if hasMask {
		mask := ndarray.Scalar(masked.Mask).BroadcastTo(o.Shape()...)
		if mask.Err() != nil {
			return mask.Err()
		}
		if mask.DType() != ndarray.Bool {
			return errs.New(errs.DType, "the mask is %v, not bool", mask.DType())
		}
		o.validity = o.buffer(mask.LogicalNot())
	}
	o.value = o.buffer(o.Expr)
	return nil
}

// buffer returns one that is to receive e. Bools are packed on the device.
func (o *outgoing) buffer(e ndarray.Expr) *memory.Buffer {
	if e.DType() == ndarray.Bool {
		octets := e.Ravel().AsType(ndarray.Uint8).Pad(ndarray.PadConstant(0), 0, -e.Size()&7).Reshape((e.Size()+7)/8, 8)
		e = octets.LeftShift(ndarray.Arange(ndarray.Uint8, 8)).SumAs(ndarray.Uint8, 1)
	}
	bytes := memory.NewGoAllocator().Allocate(e.Size() * e.DType().Size())
	o.results = append(o.results, e.Into(counterparts[e.DType()].slice(bytes)))
	return memory.NewBufferBytes(bytes)
}

func (o *outgoing) array() arrow.Array {
	nulls, shape := 0, o.Shape()
	if o.validity != nil {
		nulls = array.UnknownNullCount
	}
	data := array.NewData(counterparts[o.DType()].DataType, o.Size(), []*memory.Buffer{o.validity, o.value}, nil, nulls, 0)
	for axis := len(shape) - 1; axis > 0; axis-- {
		defer data.Release()
		list := arrow.FixedSizeListOf(int32(shape[axis]), data.DataType())
		data = array.NewData(list, layout.Size(shape[:axis]), []*memory.Buffer{nil}, []arrow.ArrayData{data}, 0, 0)
	}
	defer data.Release()
	return array.MakeFromData(data)
}
