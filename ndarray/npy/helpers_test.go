package npy_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

var errInjected = errors.New("injected failure")

// counting returns 0, 1, 2, … in the given shape.
func counting(t testing.TB, shape ...int) *nd.Array {
	data := make([]int32, nd.Zeros(nd.Int32, shape...).Size())
	for i := range data {
		data[i] = int32(i)
	}
	a, err := nd.FromSlice(data, shape...)
	require.NoError(t, err)
	t.Cleanup(a.Free)
	return a
}

func encoded(t testing.TB, operand any) []byte {
	var file bytes.Buffer
	require.NoError(t, npy.Write(&file, operand))
	return file.Bytes()
}

// assertSame compares dtypes, shapes and bits.
func assertSame(t testing.TB, want, got any, about ...any) {
	t.Helper()
	assert.True(t, bytes.Equal(encoded(t, want), encoded(t, got)), about...)
}

// forged returns a version 1 file.
func forged(descr, fortranOrder, shape string, elements []byte) []byte {
	return withHeader(fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, fortranOrder, shape), elements)
}

func withHeader(text string, elements []byte) []byte {
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(text)))
	return append(append(file, text...), elements...)
}

// readers offers a file with random access and without.
func readers(file []byte) map[string]io.Reader {
	return map[string]io.Reader{"random access": bytes.NewReader(file), "in order": bytes.NewBuffer(file)}
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "x.npy") }

func defaultStream(t testing.TB) *cuda.Stream {
	s, err := cuda.DefaultStream()
	require.NoError(t, err)
	return s
}

// watchedPool serves all new arrays. They must all have been freed when the test ends.
func watchedPool(t *testing.T) *cuda.MemoryPool {
	d := defaultStream(t).Device()
	pool, err := d.NewMemoryPool(cuda.PoolOptions{})
	require.NoError(t, err)
	require.NoError(t, d.SetAllocator(pool))
	t.Cleanup(func() {
		assert.Zero(t, pool.Stats().InUse+pool.Stats().Forgotten, "leaked")
		require.NoError(t, errors.Join(d.SetAllocator(nil), pool.Close()))
	})
	return pool
}

// A flakyFile takes room bytes, and then fails once, part of the way through a write.
type flakyFile struct {
	bytes []byte
	room  int
}

func (f *flakyFile) WriteAt(p []byte, at int64) (int, error) {
	n := min(len(p), f.room)
	f.room -= n
	f.bytes = append(f.bytes, make([]byte, max(int(at)+n-len(f.bytes), 0))...)
	if copy(f.bytes[at:], p[:n]); n < len(p) {
		f.room = math.MaxInt
		return n, errInjected
	}
	return n, nil
}
