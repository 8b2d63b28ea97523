package arrow_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/tensor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	ndarrow "github.com/gonda/gonda/ndarray/arrow"
)

var types = arrow.PrimitiveTypes

// parse fails the test if anything still refers to the array when the test ends.
func parse(t *testing.T, of arrow.DataType, json string) arrow.Array {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	a, _, err := array.FromJSON(allocator, of, strings.NewReader(json))
	require.NoError(t, err)
	t.Cleanup(func() {
		a.Release()
		allocator.AssertSize(t, 0)
	})
	return a
}

func slice(t *testing.T, a arrow.Array, from, to int) arrow.Array {
	a = array.NewSlice(a, int64(from), int64(to))
	t.Cleanup(a.Release)
	return a
}

func TestEveryTypeGoesBothWays(t *testing.T) {
	for _, of := range []arrow.DataType{
		types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
		arrow.FixedWidthTypes.Float16, types.Float32, types.Float64,
	} {
		for want, a := range map[string]arrow.Array{"[2 3]": slice(t, parse(t, of, "[null, 2, 3, 4]"), 1, 3), "[]": parse(t, of, "[]")} {
			x, err := ndarrow.FromArray(a)
			require.NoError(t, err)
			assert.Equal(t, of.Name(), x.DType().String())
			assert.Equal(t, want, strings.ReplaceAll(x.String(), ".", ""))
			back, err := ndarrow.ToArray(x)
			require.NoError(t, err)
			assert.True(t, array.Equal(a, back), "%v", back)
		}
	}
	x, err := ndarrow.FromArray(parse(t, types.Date32, `["1970-01-03"]`))
	require.NoError(t, err)
	assert.Equal(t, "[2]", x.String())
}

func TestSlicedChunksKeepTheirBitsAndNulls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	flags, valid := make([]bool, 200), make([]bool, 200)
	for i := range flags {
		flags[i], valid[i] = random.IntN(2) == 0, i > 100 || random.IntN(3) > 0
	}
	builder := array.NewBooleanBuilder(memory.NewGoAllocator())
	builder.AppendValues(flags, valid)
	whole := builder.NewArray()
	for range 20 {
		var chunks []arrow.Array
		wantValues, wantMask := []bool{}, []bool{}
		for range random.IntN(5) {
			from := random.IntN(130)
			to := from + random.IntN(70)
			chunks = append(chunks, slice(t, whole, from, to))
			for i := from; i < to; i++ {
				wantValues, wantMask = append(wantValues, flags[i] && valid[i]), append(wantMask, !valid[i])
			}
		}
		column := arrow.NewChunked(whole.DataType(), chunks)
		values, mask, err := ndarrow.FromChunkedMasked(column)
		require.NoError(t, err)
		var gotValues, gotMask []bool
		require.NoError(t, nd.Run(values.Into(&gotValues), mask.Into(&gotMask)))
		require.Equal(t, wantValues, gotValues)
		require.Equal(t, wantMask, gotMask)
		back, err := ndarrow.ToChunked(ndarrow.Masked{Values: values, Mask: mask})
		require.NoError(t, err)
		require.True(t, array.ChunkedEqual(column, back))
	}
}

func TestFixedSizeListsAreAxes(t *testing.T) {
	lists := parse(t, arrow.FixedSizeListOf(2, arrow.FixedSizeListOf(1, types.Int32)), "[[[1],[2]], [[3],[4]], null, [null,[8]], [[null],[9]]]")
	column := arrow.NewChunked(lists.DataType(), []arrow.Array{slice(t, lists, 1, 5), slice(t, lists, 0, 1)})
	defer column.Release()
	x, err := ndarrow.FromChunked(column, ndarrow.Fill(-1))
	require.NoError(t, err)
	assert.Equal(t, []int{5, 2, 1}, x.Shape())
	assert.Equal(t, "[ 3  4 -1 -1 -1  8 -1  9  1  2]", x.Ravel().String())

	back, err := ndarrow.ToArray(ndarrow.Masked{Values: x.Slice(nd.From(3)), Mask: x.Slice(nd.From(3)).Less(0)})
	require.NoError(t, err)
	assert.True(t, array.Equal(parse(t, lists.DataType(), "[[[null],[9]], [[1],[2]]]"), back), "%v", back)
}

func TestRecordBatches(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: types.Int32}, {Name: "price", Type: types.Float64, Nullable: true}}, nil)
	batch := array.NewRecordBatch(schema, []arrow.Array{parse(t, types.Int32, "[1, 2]"), parse(t, types.Float64, "[null, 0.5]")}, 2)
	defer batch.Release()
	d, err := cuda.DefaultDevice()
	require.NoError(t, err)
	before := d.MemoryPool().Stats().InUse
	_, err = ndarrow.FromRecordBatch(batch)
	assert.ErrorIs(t, err, nd.ErrValue)
	assert.ErrorContains(t, err, `"price": it has nulls`)
	assert.LessOrEqual(t, d.MemoryPool().Stats().InUse, before)

	stream, err := d.NewStream(cuda.StreamOptions{})
	require.NoError(t, err)
	defer stream.Close()
	columns, masks, err := ndarrow.FromRecordBatchMasked(batch, ndarrow.Fill(math.NaN()), ndarrow.On(stream))
	require.NoError(t, err)
	assert.Equal(t, "[nan 0.5] [False False]", columns[1].String()+" "+masks[0].String())
	for _, a := range append(masks, columns...) {
		view, err := a.DeviceView()
		require.NoError(t, err)
		assert.Same(t, stream, view.Memory.Stream())
	}
	back, err := ndarrow.ToRecordBatch[any]([]string{"id", "price"}, columns[0], ndarrow.Masked{Values: columns[1], Mask: masks[1]})
	require.NoError(t, err)
	assert.True(t, schema.Equal(back.Schema()) && array.RecordEqual(batch, back), "%v", back)
}

func TestTensors(t *testing.T) {
	data := slice(t, parse(t, types.Int16, "[9, 0, 1, 2, 3, 4, 5]"), 1, 7).Data()
	from := func(shape, strides []int64) (*nd.Array, error) {
		source := tensor.New(data, shape, strides, nil)
		defer source.Release()
		return ndarrow.FromTensor(source)
	}
	for want, strides := range map[string][]int64{"[[0 1 2]\n [3 4 5]]": nil, "[[0 2 4]\n [1 3 5]]": {2, 4}, "[[0 1 2]\n [0 1 2]]": {0, 2}} {
		x, err := from([]int64{2, 3}, strides)
		require.NoError(t, err)
		assert.Equal(t, want, x.String())
	}
	_, err := from([]int64{3, 3}, nil)
	assert.ErrorIs(t, err, nd.ErrIndex)
	_, err = from([]int64{2}, []int64{3})
	assert.ErrorIs(t, err, nd.ErrShape)

	back, err := ndarrow.ToTensor(nd.Arange(nd.Float32, 6).Reshape(2, 3).T())
	require.NoError(t, err)
	assert.Equal(t, []int64{3, 2}, back.Shape())
	assert.Equal(t, []float32{0, 3, 1, 4, 2, 5}, back.(*tensor.Float32).Float32Values())
}

func errOf[T any](_ T, err error) error { return err }

func TestRefusals(t *testing.T) {
	x, released := nd.Arange(nd.Int32, 4), array.NewSlice(parse(t, types.Int8, "[1]"), 0, 1)
	released.Release()
	for class, errs := range map[error][]error{
		nd.ErrValue: {
			errOf(ndarrow.FromArray(nil)), errOf(ndarrow.FromChunked(nil)), errOf(ndarrow.FromRecordBatch(nil)),
			errOf(ndarrow.FromTensor(nil)), errOf(ndarrow.FromArray(released)), errOf(ndarrow.ToArray(nil)),
			errOf(ndarrow.FromArray(parse(t, types.Uint8, "[null]"), ndarrow.Fill(-1))),
			errOf(ndarrow.ToChunked[any]()), errOf(ndarrow.ToRecordBatch(nil, x)),
		},
		nd.ErrDType: {
			errOf(ndarrow.FromArray(parse(t, arrow.BinaryTypes.String, `["a", null]`))),
			errOf(ndarrow.ToArray(x.AsType(nd.Complex64))), errOf(ndarrow.ToTensor(x.AsType(nd.Float16))),
			errOf(ndarrow.ToArray(ndarrow.Masked{Values: x, Mask: x})), errOf(ndarrow.ToChunked(x, x.Reshape(2, 2))),
		},
		nd.ErrShape: {
			errOf(ndarrow.ToArray(1)), errOf(ndarrow.ToArray(nd.Zeros(nd.Int8, 2, 0))),
			errOf(ndarrow.ToRecordBatch([]string{"a", "b"}, x, x.Slice(nd.To(1)))),
		},
	} {
		for i, err := range errs {
			assert.ErrorIs(t, err, class, "case %d", i)
		}
	}
}
