//go:build unix

package diskcache

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/child"
)

func TestAKillDuringAWriteKeepsTheOldEntry(t *testing.T) {
	const limit = 64 << 20
	data := bytes.Repeat([]byte("code"), 1<<20)
	if dir := child.Role(); dir != "" {
		for {
			require.NoError(t, New(dir, limit).Put(Key{}, data))
		}
	}
	c := newCache(t, limit)
	require.NoError(t, c.Put(Key{}, data))
	halfWritten := func() bool {
		entries, _, err := c.Usage()
		return err == nil && entries > 1
	}
	for !halfWritten() { // A kill can come just after the write.
		ctx, kill := context.WithCancel(t.Context())
		writer := child.Command(ctx, t, c.dir)
		require.NoError(t, writer.Start())
		caught := assert.Eventually(t, halfWritten, time.Minute, 100*time.Microsecond)
		kill()
		require.Error(t, writer.Wait())
		require.True(t, caught)
	}
	got, ok := c.Get(Key{})
	assert.True(t, ok && bytes.Equal(data, got))

	require.NoError(t, New(c.dir, 100).Put(Key{1}, nil))
	assert.False(t, halfWritten(), "what the writer left is dropped like an entry")
}

func TestAFullDiskKeepsTheOldEntryAndLeavesNothing(t *testing.T) {
	if !child.Isolated(t) {
		return
	}
	c := newCache(t, 1<<20)
	require.NoError(t, c.Put(Key{}, []byte("old")))
	// Writes beyond the limit fail half done, as on a full disk.
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100 << 10, Max: 100 << 10}))
	require.Error(t, c.Put(Key{}, make([]byte, 200<<10)))
	data, ok := c.Get(Key{})
	assert.True(t, ok)
	assert.Equal(t, "old", string(data))
	left, err := os.ReadDir(c.dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func TestAFolderThatCannotBeMadeHoldsNothing(t *testing.T) {
	for _, dir := range []string{"", filepath.Join(os.DevNull, "kernels")} {
		c := New(dir, 1<<20)
		assert.Error(t, c.Put(Key{}, nil))
		assert.False(t, c.has(Key{}))
	}
}
