package sort

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/nvidia"
)

func (t *tuning) variants(keyBytes int, indexed, wide bool) []variant {
	histogram, sweep := t.radixVariants(keyBytes, indexed, wide)
	return []variant{histogram, sweep, t.networkVariant(keyBytes, indexed), t.selectionVariant(keyBytes)}
}

// The compiler also checks that a tile fits in shared memory.
func TestKernelsCompileWithNVRTC(t *testing.T) {
	type target struct {
		arch int
		variant
	}
	targets := map[target]bool{}
	add := func(arch int, variants []variant) {
		for _, v := range variants {
			targets[target{arch, v}] = true
		}
	}
	add(90, gpuTuning.variants(4, true, false))
	add(75, gpuTuning.variants(8, false, false))
	if long {
		add(120, gpuTuning.variants(4, false, false))
		for _, keyBytes := range []int{1, 2, 4, 8} {
			add(90, gpuTuning.variants(keyBytes, false, true))
			add(90, gpuTuning.variants(keyBytes, true, true))
		}
	}
	for c := range targets {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			image, err := nvidia.CompileFor(c.arch, c.source())
			if errors.Is(err, nvidia.ErrNoNVRTC) && os.Getenv("CI") != "true" && os.Getenv("GONDA_DEVICE") != "cuda" {
				t.Skip(err)
			}
			require.NoError(t, err)
			assert.NotContains(t, image.Log, "warning")
		})
	}
}
