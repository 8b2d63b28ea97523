package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/diskcache"
)

func TestCacheShowsAndClears(t *testing.T) {
	settings := device.Settings{CacheDir: filepath.Join(t.TempDir(), "kernels"), CacheLimit: 1 << 20}
	run := func(args ...string) string {
		var out strings.Builder
		require.NoError(t, cache(&out, settings, args))
		return out.String()
	}
	empty := run()
	assert.Equal(t, "Folder:  "+settings.CacheDir+"\nEntries: 0\nSize:    0 B of 1.0 MiB\n", empty)

	require.NoError(t, settings.DiskCache().Put(diskcache.Key{}, make([]byte, 2048)))
	assert.Error(t, cache(nil, settings, []string{"clean"}))
	assert.Contains(t, run(), "Entries: 1\nSize:    2.0 KiB of")
	assert.Equal(t, empty, run("clear"))
	assert.ErrorContains(t, cache(nil, device.Settings{}, nil), "GONDA_CACHE_DIR")
}
