package nvidia

import "sync"

var loadNVTX = sync.OnceValues(func() (string, error) {
	const cure = "ranges are left out of profiles without it: run `pip install nvidia-nvtx`, or " + installToolkit
	return library{files: nvtxFiles, symbols: nvtxSymbols[:], cure: cure}.load(toolkitFolders())
})

func (d *device) Profile(on bool) error {
	if on {
		return d.call("starting the profiler", cuProfilerStart)
	}
	return d.call("stopping the profiler", cuProfilerStop)
}

// Range uses NVTX's start and end, not push and pop, which belong to a thread.
func (d *device) Range(name string) (end func()) {
	if _, err := loadNVTX(); err != nil {
		return func() {}
	}
	id := nvtxRangeStartA(cString(name))
	return func() { nvtxRangeEnd(id) }
}
