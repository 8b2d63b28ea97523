package sort

import "github.com/gonda/gonda/internal/driver"

// A tile is the work of one block, and is compiled into a kernel.
type tile struct {
	// threads hold items keys each. A kernel that can run on fewer threads takes this as the most.
	threads, items int
	// blocks should fit on a multiprocessor at once, which caps a thread's registers.
	blocks int
}

func (t tile) size() int { return t.threads * t.items }

// A tuning holds every choice that bears on speed alone. The benchmarks try others.
type tuning struct {
	// lanes is a warp's 32, or 1 where the radix sort and the network give a block to one thread.
	lanes     int
	histogram tile
	// histogramWaves is the number of the histogram's blocks for each multiprocessor.
	histogramWaves int
	// sweeps go by the bytes of a key and its position: up to 4, 8, 12 and 16. A sweep has 256 threads
	// or more, or a power of two; its tile, with 1 KiB for each warp and 2 KiB more, fits in 48 KiB.
	sweeps [4]tile
	// window is the number of earlier tiles that a sweep reads at once.
	window int
	// wideLength is the length of row from which counts and positions take 64 bits: at most 2^30.
	wideLength int

	// networkBytes of items, at most, make a row that the network sorts: a power of two up to 32 KiB.
	networkBytes int
	// networkGroups is the fewest groups in a network's tile: a power of two from 16 to 128.
	networkGroups int
	// networkResident threads should fit on a multiprocessor at once.
	networkResident int

	// selection's tile holds at least four times MaxSelected keys, and it runs on selectionThreads
	// threads while k is small.
	selection        tile
	selectionThreads int
	// selectionLength is the longest row that is quicker to sort whole than to select from.
	selectionLength int
}

var gpuTuning = tuning{
	lanes:     warpSize,
	histogram: tile{threads: 256, items: 16, blocks: 4}, histogramWaves: 16,
	sweeps: [4]tile{{256, 36, 3}, {256, 18, 3}, {256, 12, 3}, {256, 9, 3}},
	window: 4, wideLength: 1 << 30,
	networkBytes: 32 << 10, networkGroups: 128, networkResident: 1024,
	selection: tile{threads: 512, items: 16, blocks: 2}, selectionThreads: 256, selectionLength: 128,
}

// cpuTuning gives a block to one thread where it can, since threads that take turns pay for every barrier.
var cpuTuning = tuning{
	lanes:     1,
	histogram: tile{threads: 1, items: 1, blocks: 1}, histogramWaves: 2,
	sweeps: [4]tile{{1, 8192, 1}, {1, 4096, 1}, {1, 2048, 1}, {1, 2048, 1}},
	window: 1, wideLength: 1 << 30,
	networkBytes: 32 << 10, networkGroups: 16,
	selection: tile{threads: 256, items: 32, blocks: 1}, selectionThreads: 128, selectionLength: 128,
}

func tuningFor(p *driver.Properties) *tuning {
	if p.SerialThreads {
		return &cpuTuning
	}
	return &gpuTuning
}
