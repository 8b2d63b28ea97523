package device

import "sync/atomic"

var counts struct{ launches, copies, compiles, diskHits, syncs, waits atomic.Int64 }

// Counts are totals for the process.
type Counts struct{ Launches, Copies, Compiles, DiskCacheHits, Syncs, StreamWaits int }

// Stats returns the totals so far.
func Stats() Counts {
	return Counts{
		Launches:      int(counts.launches.Load()),
		Copies:        int(counts.copies.Load()),
		Compiles:      int(counts.compiles.Load()),
		DiskCacheHits: int(counts.diskHits.Load()),
		Syncs:         int(counts.syncs.Load()),
		StreamWaits:   int(counts.waits.Load()),
	}
}
