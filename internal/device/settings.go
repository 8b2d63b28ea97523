package device

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gonda/gonda/internal/errs"
)

// Settings are what the environment asks for.
type Settings struct {
	// Driver is GONDA_DEVICE: "cuda", "cpu", or empty for whichever the machine has.
	Driver string
	// CPUDevices is GONDA_CPU_DEVICES, the number of devices that the CPU driver offers.
	CPUDevices int
	// CPUJitter is GONDA_CPU_JITTER: CPU streams pause at random, so that a missing wait shows.
	CPUJitter bool
	// CacheDir lies under GONDA_CACHE_DIR or the user's cache folder. It is empty if there is neither.
	CacheDir string
	// CacheLimit is GONDA_CACHE_MB in bytes.
	CacheLimit int64
	// NoPool is GONDA_NO_POOL: each allocation comes from the driver, so that a sanitizer sees its ends.
	NoPool bool
	// DebugSync is GONDA_DEBUG_SYNC: each launch is awaited, so that a fault names its kernel.
	DebugSync bool
}

// Environment returns the settings as they were on first use.
var Environment = sync.OnceValues(func() (Settings, error) { return readSettings(os.Getenv) })

func readSettings(getenv func(string) string) (Settings, error) {
	var err error
	number := func(name string, fallback, least, most int) int {
		text := getenv(name)
		if text == "" {
			return fallback
		}
		n, failure := strconv.Atoi(text)
		if failure != nil || n < least || n > most {
			err = errs.New(errs.Value, "%s is %q, but must be a number from %d to %d", name, text, least, most)
		}
		return n
	}
	settings := Settings{
		Driver:     getenv("GONDA_DEVICE"),
		CPUDevices: number("GONDA_CPU_DEVICES", 1, 1, 64),
		CPUJitter:  number("GONDA_CPU_JITTER", 0, 0, 1) == 1,
		CacheLimit: int64(number("GONDA_CACHE_MB", 512, 0, 1<<24)) << 20,
		NoPool:     number("GONDA_NO_POOL", 0, 0, 1) == 1,
		DebugSync:  number("GONDA_DEBUG_SYNC", 0, 0, 1) == 1,
	}
	if name := settings.Driver; name != "" && name != "cuda" && name != "cpu" {
		err = errs.New(errs.Value, "GONDA_DEVICE is %q, but must be cuda or cpu", name)
	}
	if dir := getenv("GONDA_CACHE_DIR"); dir != "" {
		settings.CacheDir = filepath.Join(dir, "kernels")
	} else if dir, failure := os.UserCacheDir(); failure == nil {
		settings.CacheDir = filepath.Join(dir, "gonda", "kernels")
	}
	return settings, err
}
