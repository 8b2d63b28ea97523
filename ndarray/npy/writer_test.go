package npy_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

func TestAppendingGivesTheFileThatSaveWould(t *testing.T) {
	x, path := counting(t, 1200, 3), tempPath(t)
	require.NoError(t, os.WriteFile(path, append(encoded(t, x.Slice(nd.To(9))), make([]byte, 20000)...), 0o600))
	w, err := npy.OpenAppend(path)
	require.NoError(t, err)
	assert.ErrorIs(t, w.Append(x.AsType(nd.Int64)), nd.ErrDType)
	assert.ErrorIs(t, w.Append(x.Slice(0)), nd.ErrShape)
	assert.ErrorIs(t, w.Append(x.Slice(0, 0)), nd.ErrShape)
	want := encoded(t, x)
	for _, rows := range []any{nd.Range(9, 9), nd.Range(9, 100), nd.From(100)} {
		require.NoError(t, w.Append(x.Slice(rows)))
	}
	require.NoError(t, x.Assign(0))
	require.NoError(t, w.Flush())
	h, err := npy.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, []int{1200, 3}, h.Shape)
	require.NoError(t, w.Close())
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.ErrorIs(t, w.Append(x), os.ErrClosed)
	assert.ErrorIs(t, new(npy.Writer).Close(), os.ErrClosed)
	assert.ErrorIs(t, (*npy.Writer)(nil).Flush(), nd.ErrValue)
}

func TestAFailedAppendLeavesAValidFile(t *testing.T) {
	const header, batch = 128, 40
	x := counting(t, 10)
	watchedPool(t)
	for room := header; room < header+2*(batch+header); room += 8 {
		file := &flakyFile{room: room}
		w, err := npy.NewWriter(file, nd.Int32)
		require.NoError(t, err)
		_, _ = w.Append(x), w.Append(x)
		assert.ErrorIs(t, w.Append(x), errInjected)
		assert.ErrorIs(t, w.Close(), errInjected)
		got, err := npy.Read(bytes.NewReader(file.bytes))
		require.NoError(t, err, "room for %d bytes", room)
		assert.Equal(t, (room-header)/(batch+header)*10, got.Size())
		assert.True(t, bytes.HasSuffix(encoded(t, got), bytes.Repeat(encoded(t, x)[header:], got.Size()/10)))
		got.Free()
	}
}

func TestGoroutinesShareAWriter(t *testing.T) {
	x, file := counting(t, 10), &flakyFile{room: 1 << 20}
	w, err := npy.NewWriter(file, nd.Int32)
	require.NoError(t, err)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { assert.NoError(t, w.Append(x)) })
	}
	group.Wait()
	require.NoError(t, w.Close())
	assert.Equal(t, encoded(t, x.Tile(8)), file.bytes)
}

func TestFilesThatCannotGrow(t *testing.T) {
	path, one := tempPath(t), forged("<i4", "False", "(1,)", make([]byte, 4))
	for text, file := range map[string][]byte{
		"no axes":       forged("<i4", "False", "()", make([]byte, 4)),
		"little-endian": forged(">i4", "False", "(0,)", nil),
		"C order":       forged("<i4", "True", "(0, 2)", nil),
		"another array": slices.Concat(one, one),
		"truncated":     one[:len(one)-1],
		"no room":       one,
	} {
		require.NoError(t, os.WriteFile(path, file, 0o600))
		w, err := npy.OpenAppend(path)
		if err == nil {
			err = errors.Join(w.Append(counting(t, 9)), w.Close())
		}
		assert.ErrorContains(t, err, text)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, file, after, text)
	}
	_, err := npy.Create(path, nd.Int32, -1)
	assert.ErrorIs(t, err, nd.ErrShape)
}
