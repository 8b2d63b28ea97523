// Package arrow copies Arrow arrays, chunked columns, record batches and tensors to and from gonda's
// arrays. With Arrow's own readers, that opens Parquet, CSV and IPC files.
//
// Booleans, integers and floats keep their type. Dates, times, timestamps and durations become the
// integers that store them. Each level of fixed-size lists is one more axis. Nulls are an error,
// unless a [Fill] is given or a function whose name ends in Masked is used.
//
// The package keeps no reference to what it is given. What it returns is in Go's memory.
package arrow

import (
	"reflect"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/x448/float16"

	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// A counterpart is what a dtype is in Arrow.
type counterpart struct {
	arrow.DataType
	// slice shows a buffer as a slice that Into can fill.
	slice func([]byte) any
}

var counterparts = map[ndarray.DType]counterpart{
	ndarray.Bool:    {arrow.FixedWidthTypes.Boolean, sliceOf[uint8]}, // eight to a byte
	ndarray.Int8:    {arrow.PrimitiveTypes.Int8, sliceOf[int8]},
	ndarray.Int16:   {arrow.PrimitiveTypes.Int16, sliceOf[int16]},
	ndarray.Int32:   {arrow.PrimitiveTypes.Int32, sliceOf[int32]},
	ndarray.Int64:   {arrow.PrimitiveTypes.Int64, sliceOf[int64]},
	ndarray.Uint8:   {arrow.PrimitiveTypes.Uint8, sliceOf[uint8]},
	ndarray.Uint16:  {arrow.PrimitiveTypes.Uint16, sliceOf[uint16]},
	ndarray.Uint32:  {arrow.PrimitiveTypes.Uint32, sliceOf[uint32]},
	ndarray.Uint64:  {arrow.PrimitiveTypes.Uint64, sliceOf[uint64]},
	ndarray.Float16: {arrow.FixedWidthTypes.Float16, sliceOf[float16.Float16]},
	ndarray.Float32: {arrow.PrimitiveTypes.Float32, sliceOf[float32]},
	ndarray.Float64: {arrow.PrimitiveTypes.Float64, sliceOf[float64]},
}

func sliceOf[T any](bytes []byte) any {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(reflect.TypeFor[T]().Size()))
}

// dtypeOf looks through lists.
func dtypeOf(t arrow.DataType) (d ndarray.DType, err error) {
	switch t.ID() {
	case arrow.FIXED_SIZE_LIST:
		return dtypeOf(t.(*arrow.FixedSizeListType).Elem())
	case arrow.DATE32, arrow.TIME32:
		return ndarray.Int32, nil
	case arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		return ndarray.Int64, nil
	}
	for d, c := range counterparts {
		if c.ID() == t.ID() {
			return d, nil
		}
	}
	return d, errs.New(errs.DType, "Arrow's %v has no dtype: only booleans, numbers, times and fixed-size lists of them do", t)
}

// catchArrow turns into an error the panic with which Arrow answers a nil, released or malformed value.
func catchArrow(value any, err *error) {
	if cause := recover(); cause != nil {
		*err = errs.New(errs.Value, "the %T is nil, released or malformed: %v", value, cause)
	}
}
