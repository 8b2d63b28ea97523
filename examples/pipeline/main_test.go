package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/ndarray/npy"
)

func TestParquetIsStandardised(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "a", Type: arrow.PrimitiveTypes.Int32},
		{Name: "label", Type: arrow.BinaryTypes.String},
		{Name: "b", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	rows := `[{"a": 1, "label": "x", "b": 5}, {"a": 7, "label": "y", "b": 5}]`
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	require.NoError(t, err)
	*in, *out = filepath.Join(t.TempDir(), "in.parquet"), filepath.Join(t.TempDir(), "out.npy")
	f, err := os.Create(*in)
	require.NoError(t, err)
	table := array.NewTableFromRecords(schema, []arrow.RecordBatch{record})
	require.NoError(t, pqarrow.WriteTable(table, f, 1, nil, pqarrow.DefaultWriterProps()))

	require.NoError(t, run())
	got, err := npy.Load(*out)
	require.NoError(t, err)
	assert.Equal(t, "[[-1.  0.]\n [ 1.  0.]]", got.String())
}
