package npy_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

// patience turns a hang into a failure.
const patience = 20 * time.Second

func drain(batches iter.Seq2[*nd.Array, error]) (count int, last error) {
	for _, last = range batches {
		if last == nil {
			count++
		}
	}
	return count, last
}

func TestBatchesAreTheFilesRows(t *testing.T) {
	const rows = 3001
	random := rand.New(rand.NewPCG(1, 2))
	elements := encoded(t, counting(t, rows, 5, 20))[128:]
	for _, layout := range [][2]string{{"<i4", "False"}, {">i4", "False"}, {"<i4", "True"}, {">i4", "True"}} {
		file := forged(layout[0], layout[1], "(3001, 5, 20)", elements)
		whole, err := npy.Read(bytes.NewReader(file))
		require.NoError(t, err)
		for name, r := range readers(file) {
			step, first, done := 200+random.IntN(2000), 0, 0
			progress := npy.Progress(func(bytes, total int) {
				done = bytes
				assert.Equal(t, [2]int{400 * first, len(elements)}, [2]int{bytes, total})
			})
			batches := npy.ReadBatches(t.Context(), r, npy.BatchRows(step), progress)
			if layout[1] == "True" && name == "in order" {
				_, err := drain(batches)
				assert.ErrorIs(t, err, errors.ErrUnsupported)
				continue
			}
			for batch, err := range batches {
				require.NoError(t, err)
				assertSame(t, whole.Slice(nd.Range(first, first+step)), batch, "%v %s at row %d", layout, name, first)
				first += batch.Shape()[0]
			}
			assert.Equal(t, len(elements), done)
		}
	}
}

func TestBatchesOfOddShapes(t *testing.T) {
	for shape, want := range map[string]int{"(0, 3)": 0, "(1099511627776, 0)": 1, "(2,)": 1} {
		count, err := drain(npy.ReadBatches(t.Context(), bytes.NewReader(forged("|u1", "False", shape, []byte{1, 2}))))
		require.NoError(t, err)
		assert.Equal(t, want, count, shape)
	}
	_, err := drain(npy.ReadBatches(t.Context(), bytes.NewReader(forged("|u1", "False", "()", []byte{1}))))
	assert.ErrorIs(t, err, nd.ErrShape)
	count, err := drain(npy.ReadBatches(t.Context(), bytes.NewBuffer(forged("|u1", "False", "(9,)", make([]byte, 5))), npy.BatchRows(2)))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, 2, count)
}

func TestAPipelineTakesFixedMemoryAndNoStreamWaits(t *testing.T) {
	const batchBytes = 10 * 1024 * 4
	x, path := counting(t, 1000, 1024), tempPath(t)
	require.NoError(t, npy.Save(path, x))
	stream, err := defaultStream(t).Device().NewStream(cuda.StreamOptions{})
	require.NoError(t, err)
	defer stream.Close()
	pool, before := watchedPool(t), cuda.Stats()

	var w *npy.Writer
	var previous *nd.Array
	for batch, err := range npy.Batches(t.Context(), path, npy.BatchRows(10), npy.On(stream)) {
		require.NoError(t, err)
		if previous == nil {
			w, err = npy.Create(path, nd.Int32, 1024) // The loop goes on reading the old file.
			require.NoError(t, err)
		} else {
			assert.ErrorIs(t, npy.Write(io.Discard, previous), nd.ErrFreed)
		}
		require.NoError(t, w.Append(batch.Mul(3)))
		previous = batch
	}
	require.NoError(t, w.Close())
	assert.LessOrEqual(t, pool.Stats().Peak, 5*batchBytes)
	assert.Less(t, cuda.Stats().StreamWaits-before.StreamWaits, 20, "of 100 batches")
	got, err := npy.Load(path)
	require.NoError(t, err)
	defer got.Free()
	assertSame(t, x.Mul(3), got)
}

type countedReader struct {
	io.Reader
	count atomic.Int64
}

func (r *countedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

func TestReadingRunsTwoBatchesAheadOfTheBody(t *testing.T) {
	header := forged("|u1", "False", "(100000,)", nil)
	r := &countedReader{Reader: bytes.NewReader(append(header, make([]byte, 100000)...))}
	count := 0
	for _, err := range npy.ReadBatches(t.Context(), r, npy.BatchRows(1000)) {
		require.NoError(t, err)
		if count++; count == 1 {
			threeBatches := int64(len(header) + 3000)
			require.Eventually(t, func() bool { return r.count.Load() == threeBatches }, patience, time.Millisecond)
			time.Sleep(20 * time.Millisecond)
			assert.Equal(t, threeBatches, r.count.Load(), "read too far ahead")
		}
	}
	assert.Equal(t, 100, count)
}

func TestEndingEarlyLeaksNothing(t *testing.T) {
	file := encoded(t, counting(t, 100, 100))
	watchedPool(t)
	goroutines := runtime.NumGoroutine()
	for _, r := range readers(file) {
		for range npy.ReadBatches(t.Context(), r, npy.BatchRows(1)) {
			break
		}
	}
	assert.Panics(t, func() {
		for range npy.ReadBatches(t.Context(), bytes.NewReader(file), npy.BatchRows(1)) {
			panic("in the body")
		}
	})
	for _, length := range []int{0, 128 + 400, len(file)} { // The pipe blocks after so many bytes.
		pipe, feed := io.Pipe()
		go func() { _, _ = feed.Write(file[:length]) }()
		ctx, cancel := context.WithCancel(t.Context())
		if length == 0 {
			time.AfterFunc(time.Millisecond, cancel)
		}
		count, err := drain(npy.ReadBatches(ctx, pipe, npy.BatchRows(1), npy.Progress(func(int, int) { cancel() })))
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, min(length, 1), count)
		require.NoError(t, pipe.Close())
	}
	for start := time.Now(); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(start), patience, "goroutines are left")
	}
}
