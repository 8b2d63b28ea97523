package diskcache

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newCache(t *testing.T, limit int64) *Cache {
	return New(filepath.Join(t.TempDir(), "kernels"), limit)
}

func (c *Cache) path(key Key) string { return filepath.Join(c.dir, key.file()) }

func (c *Cache) has(key Key) bool {
	_, ok := c.Get(key)
	return ok
}

func TestDamagedEntriesAreMisses(t *testing.T) {
	c := newCache(t, 1<<20)
	require.NoError(t, c.Put(Key{1}, []byte("code")))
	data, ok := c.Get(Key{1})
	require.True(t, ok)
	assert.Equal(t, "code", string(data))

	whole, err := os.ReadFile(c.path(Key{1}))
	require.NoError(t, err)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			require.NoError(t, os.WriteFile(c.path(Key{1}), damaged, 0o600))
			assert.False(t, c.has(Key{1}))
		}
	}
	require.NoError(t, os.WriteFile(c.path(Key{2}), whole, 0o600))
	assert.False(t, c.has(Key{2}), "another key's entry")
	require.NoError(t, c.Put(Key{1}, []byte("code")))
	assert.True(t, c.has(Key{1}))
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	c := newCache(t, 5000)
	for i := range byte(12) {
		require.NoError(t, c.Put(Key{i}, make([]byte, 1000)))
		require.NoError(t, os.Chtimes(c.path(Key{i}), time.Time{}, time.Unix(int64(i)+1, 0)))
		require.True(t, c.has(Key{0}))
	}
	entries, size, err := c.Usage()
	require.NoError(t, err)
	assert.Equal(t, 4, entries)
	assert.LessOrEqual(t, size, int64(5000))
	assert.True(t, c.has(Key{11}))
}

func TestClearRemovesOnlyItsOwnFiles(t *testing.T) {
	c := newCache(t, 1<<20)
	require.NoError(t, c.Clear(), "before the folder exists")
	require.NoError(t, c.Put(Key{1}, nil))
	require.NoError(t, os.WriteFile(c.path(Key{2})+"12345", []byte("left by a killed writer"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "notes.kernel"), nil, 0o600))
	require.NoError(t, c.Clear())
	left, err := filepath.Glob(filepath.Join(c.dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(c.dir, "notes.kernel")}, left)
}

func TestRacingWritersNeverShowHalfAnEntry(t *testing.T) {
	dir := newCache(t, 0).dir
	var group sync.WaitGroup
	for writer := range byte(4) {
		group.Go(func() {
			c := New(dir, 1<<20)
			for range 10 {
				assert.NoError(t, c.Put(Key{}, bytes.Repeat([]byte{writer}, 10000)))
				data, ok := c.Get(Key{})
				if assert.True(t, ok) {
					assert.Equal(t, 10000, bytes.Count(data, data[:1]))
				}
			}
		})
	}
	group.Wait()
}

func TestPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("modes do not show access lists")
	}
	c := newCache(t, 1<<20)
	require.NoError(t, c.Put(Key{}, nil))
	for _, path := range []string{c.dir, c.path(Key{})} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		for _, others := range []os.FileMode{0o020, 0o002} {
			require.NoError(t, os.Chmod(path, info.Mode()|others))
			assert.False(t, c.has(Key{}), "others can write to %s", path)
		}
		require.NoError(t, os.Chmod(path, info.Mode()))
	}

	require.NoError(t, os.Chmod(c.dir, 0o500))
	assert.True(t, c.has(Key{}), "read-only")
	require.NoError(t, os.Chmod(c.dir, 0o777))
	assert.ErrorContains(t, c.Put(Key{1}, nil), "other users can write")
}
