package host

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"
)

// The layout of a worker's arena, which shim/core.h and the shim/switch files rely on.
const (
	arenaSize       = 256 << 20
	argumentsOffset = 4 << 10
	rootStackTop    = 4 << 20
)

// workerState mirrors Worker in shim/core.h.
type workerState struct {
	thread, block, blockSize, gridSize [3]uint32
	blocksLeft                         uint64
	run, caller, retire                uintptr
	variableCount                      uint64
	fault                              [1024]byte
}

// A worker runs blocks, one at a time, on the stacks in its arena. Only the pages that they touch take memory.
type worker struct {
	mapping unsafe.Pointer
	state   *workerState
}

// idleWorkers is only a cache. A launch never waits for a worker, since the kernel that has one may be waiting for it.
var idleWorkers = make(chan *worker, 2*cores())

func acquireWorker() (*worker, error) {
	select {
	case w := <-idleWorkers:
		return w, nil
	default:
	}
	mapping, err := mapSparse(2 * arenaSize)
	if err != nil {
		return nil, fmt.Errorf("mapping stacks: %w", err)
	}
	aligned := unsafe.Add(mapping, -uintptr(mapping)%arenaSize)
	return &worker{mapping, (*workerState)(aligned)}, nil
}

func (w *worker) release() {
	select {
	case idleWorkers <- w:
	default:
		_ = unmap(w.mapping, 2*arenaSize) // it cannot fail for a whole mapping
	}
}

func (w *worker) prepare(l *launch) {
	s := w.state
	for axis := range 3 {
		s.blockSize[axis], s.gridSize[axis] = uint32(l.config.Block[axis]), uint32(l.config.Grid[axis])
	}
	s.run, s.variableCount, s.fault[0] = l.function.symbol.address, 0, 0
	copy(bytesAt(unsafe.Add(unsafe.Pointer(s), argumentsOffset), maxArgumentBytes), l.args)
}

// runBlocks runs count blocks from the one at the given flat index.
func (w *worker) runBlocks(l *launch, first, count int) error {
	s, grid := w.state, l.config.Grid
	s.thread, s.retire, s.blocksLeft = [3]uint32{}, 0, uint64(count)
	s.block = [3]uint32{uint32(first % grid[0]), uint32(first / grid[0] % grid[1]), uint32(first / grid[0] / grid[1])}
	arena := uintptr(unsafe.Pointer(s))
	callC(l.function.symbol.start, arena+unsafe.Offsetof(s.caller), arena+rootStackTop, s.run, arena+argumentsOffset)
	if s.fault[0] == 0 {
		return nil
	}
	message, _, _ := bytes.Cut(s.fault[:], []byte{0})
	return errors.New(string(message))
}
