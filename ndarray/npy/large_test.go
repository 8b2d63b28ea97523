package npy_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

// A sparseFile keeps only the writes that are not all zero, so that gigabytes cost no disk and no memory.
type sparseFile struct {
	pieces map[int64][]byte
	size   int64
}

func (f *sparseFile) Write(p []byte) (int, error) {
	if bytes.Count(p, []byte{0}) < len(p) {
		f.pieces[f.size] = bytes.Clone(p)
	}
	f.size += int64(len(p))
	return len(p), nil
}

func (f *sparseFile) ReadAt(p []byte, at int64) (int, error) {
	n := max(min(int64(len(p)), f.size-at), 0)
	clear(p[:n])
	for start, piece := range f.pieces {
		if start < at+n && at < start+int64(len(piece)) {
			copy(p[max(start-at, 0):n], piece[max(at-start, 0):])
		}
	}
	if n < int64(len(p)) {
		return int(n), io.EOF
	}
	return len(p), nil
}

func TestFilesAbove4GiB(t *testing.T) {
	if os.Getenv("GONDA_DEVICE") != "cuda" {
		t.Skip("needs GONDA_DEVICE=cuda")
	}
	const size = 1<<32 + 1000
	s := nd.NewScope()
	defer s.Free()
	x := s.Eval(nd.Zeros(nd.Uint8, size))
	for i, at := range []int{1, 1<<31 + 1, 1<<32 + 2, size - 1} {
		s.Assign(x.Slice(at), i+1)
	}
	require.NoError(t, s.Err())
	check := func(got *nd.Array, err error) {
		require.NoError(t, err)
		defer got.Free()
		differs, err := nd.Item[bool](got.NotEqual(x).Any())
		require.NoError(t, err)
		assert.False(t, differs)
	}

	file := &sparseFile{pieces: map[int64][]byte{}}
	require.NoError(t, npy.Write(file, x))
	check(npy.Read(io.NewSectionReader(file, 0, file.size)))

	archive := &sparseFile{pieces: map[int64][]byte{}}
	require.NoError(t, npy.WriteZ(archive, map[string]any{"x": x, "y": x.Slice(nd.To(2))}))
	arrays, err := npy.ReadZ(archive, archive.size)
	check(arrays["x"], err)
	assert.Equal(t, "[0 1]", s.Own(arrays["y"], nil).String())
}

var benchmarkFile = flag.String("file", "", "the .npy file that BenchmarkLoad reads; by default it makes one of 256 MiB")

func BenchmarkLoad(b *testing.B) {
	path := *benchmarkFile
	if path == "" {
		path = tempPath(b)
		require.NoError(b, npy.Save(path, nd.Arange(nd.Float32, 64<<20)))
	}
	load := func() {
		x, err := npy.Load(path)
		require.NoError(b, err)
		require.NoError(b, defaultStream(b).Synchronize())
		b.SetBytes(int64(x.Size() * x.DType().Size()))
		x.Free()
	}
	load() // brings the file into the page cache
	for b.Loop() {
		load()
	}
}
