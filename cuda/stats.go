package cuda

import "github.com/gonda/gonda/internal/device"

// Counts are totals for the process.
type Counts struct {
	// Launches counts kernels, library calls and graph replays.
	Launches int
	// Copies counts the copies and fills given to the driver. A large transfer is several.
	Copies int
	// Compiles counts the compiler's runs, and DiskCacheHits those that the disk cache saved.
	Compiles, DiskCacheHits int
	// Syncs counts the calls that waited for a device, reads on the host included.
	Syncs int
	// StreamWaits counts the times that shared memory made one stream wait for another.
	StreamWaits int
}

// Stats returns the totals so far.
func Stats() Counts { return Counts(device.Stats()) }
