package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	nd "github.com/gonda/gonda/ndarray"
	ndarrow "github.com/gonda/gonda/ndarray/arrow"
	"github.com/gonda/gonda/ndarray/npy"
)

// openBatches returns the number of rows in a file, and its batches for one loop.
func openBatches(ctx context.Context, path string) (rows int, batches iter.Seq2[*nd.Array, error], err error) {
	if filepath.Ext(path) != ".parquet" {
		header, err := npy.Stat(path)
		if len(header.Shape) > 0 {
			rows = header.Shape[0]
		}
		return rows, npy.Batches(ctx, path), err
	}
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled = true // or else each row group is read whole
	f, err := file.OpenParquetFile(path, false, file.WithReadProps(properties))
	if err != nil {
		return 0, nil, err
	}
	return int(f.NumRows()), func(yield func(*nd.Array, error) bool) {
		defer f.Close()
		if err := eachParquetBatch(ctx, f, yield); err != nil {
			yield(nil, err)
		}
	}, nil
}

// eachParquetBatch yields the columns of numbers side by side.
func eachParquetBatch(ctx context.Context, f *file.Reader, yield func(*nd.Array, error) bool) error {
	var numeric []int
	for i, column := range f.MetaData().Schema.Columns() {
		switch column.PhysicalType() {
		case parquet.Types.Int32, parquet.Types.Int64, parquet.Types.Float, parquet.Types.Double:
			numeric = append(numeric, i)
		default:
			fmt.Printf("leaving out column %q\n", column.Name())
		}
	}
	if numeric == nil {
		return errors.New("the file has no column of numbers")
	}
	properties := pqarrow.ArrowReadProperties{Parallel: true, BatchSize: int64(max(2*mib/len(numeric), 1))}
	reader, err := pqarrow.NewFileReader(f, properties, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	records, err := reader.GetRecordReader(ctx, numeric, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	for ctx.Err() == nil && records.Next() {
		columns, err := ndarrow.FromRecordBatch(records.RecordBatch())
		if err != nil {
			return err
		}
		batch, err := nd.Stack(1, columns).Eval()
		for _, column := range columns {
			column.Free()
		}
		if err != nil {
			return err
		}
		more := yield(batch, nil)
		if batch.Free(); !more {
			return nil
		}
	}
	return errors.Join(ctx.Err(), records.Err())
}

// makeFile writes float32 rows in which column j is a sine wave of amplitude j+1 around 10j.
func makeFile(ctx context.Context, path string, mibs int) error {
	const columns, batchMiB = 64, 16
	const rowsPerMiB = mib / (4 * columns)
	w, err := npy.Create(path, nd.Float32, columns)
	if err != nil {
		return err
	}
	j := nd.Arange(nd.Float32, columns)
	for done := 0; done < mibs && err == nil; done += batchMiB {
		rows := min(batchMiB, mibs-done) * rowsPerMiB
		wave := nd.Arange(nd.Float32, rows).Reshape(rows, 1).Add(j).Add(done).Sin()
		err = errors.Join(ctx.Err(), w.Append(wave.Mul(j.Add(1)).Add(j.Mul(10))))
	}
	return errors.Join(err, w.Close())
}
