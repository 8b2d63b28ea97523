package host

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

const (
	// worthSharing is how long a launch must be expected to take before other cores are woken for it.
	worthSharing = 50 * time.Microsecond
	// chunksPerCore evens out blocks of unequal length.
	chunksPerCore = 8
)

type launch struct {
	function *function
	config   driver.LaunchConfig
	args     []byte
}

func (s *stream) Launch(kernel driver.Function, config *driver.LaunchConfig, args []byte) error {
	f, ok := kernel.(*function)
	if !ok || f.module.device != s.device {
		return errs.New(errs.Device, "the kernel was loaded on another device")
	}
	if err := f.check(config, len(args)); err != nil {
		return fmt.Errorf("launching %s: %w", f.name, err)
	}
	l := &launch{f, *config, bytes.Clone(args[:f.argumentBytes])}
	return s.submit(operation{kind: "kernel", name: f.name, run: l.run})
}

func (f *function) check(config *driver.LaunchConfig, argumentBytes int) error {
	grid, block := config.Grid, config.Block
	for axis := range 3 {
		if grid[axis] < 1 || grid[axis] > maxGrid[axis] {
			return errs.New(errs.Value, "the grid %v is not between 1 and %v", grid, maxGrid)
		}
		if block[axis] < 1 || block[axis] > maxBlock[axis] {
			return errs.New(errs.Value, "the block %v is not between 1 and %v", block, maxBlock)
		}
	}
	switch shared := int(f.maxDynamicShared.Load()); {
	case config.Cooperative:
		return unsupported("cooperative launches")
	case block[0]*block[1]*block[2] > f.symbol.maxThreads:
		return errs.New(errs.Value, "the block %v has more than the kernel's limit of %d threads", block, f.symbol.maxThreads)
	case config.SharedBytes < 0 || config.SharedBytes > shared:
		return errs.New(errs.Value, "%d bytes of dynamic shared memory are outside the kernel's limit of %d", config.SharedBytes, shared)
	case argumentBytes < f.argumentBytes:
		return errs.New(errs.Value, "the arguments take %d bytes, but the parameters %d", argumentBytes, f.argumentBytes)
	}
	return nil
}

// A gridRun hands out a launch's blocks in order, so a block that waits for an earlier one does not wait for ever.
type gridRun struct {
	*launch
	blocks, chunk int
	next          atomic.Int64
	helpers       sync.WaitGroup
}

func (l *launch) run() {
	m := l.function.module
	m.loaded.RLock()
	defer m.loaded.RUnlock()
	if m.library == 0 {
		l.fail(errors.New("its module was closed"))
		return
	}
	grid := l.config.Grid
	r := &gridRun{launch: l, blocks: grid[0] * grid[1] * grid[2]}
	r.chunk = max(1, r.blocks/(chunksPerCore*cores()))
	r.work(true)
	r.helpers.Wait()
}

func (l *launch) fail(cause error) {
	l.function.module.device.lose(fmt.Errorf("kernel %s: %w", l.function.name, cause))
}

// work runs chunks until none is left. The first caller recruits helpers if the kernel's recent pace warrants them.
func (r *gridRun) work(mayRecruit bool) {
	w, err := acquireWorker()
	if err != nil {
		r.fail(err)
		return
	}
	defer w.release()
	w.prepare(r.launch)
	pace := &r.function.blockTime
	for r.function.module.device.Err() == nil {
		first := int(r.next.Add(int64(r.chunk))) - r.chunk
		if first < 0 || first >= r.blocks {
			return
		}
		left := r.blocks - first
		if mayRecruit && pace.Load() > int64(worthSharing)/int64(left) {
			mayRecruit = false
			for range min(cores()-1, (left-1)/r.chunk) {
				r.helpers.Go(func() { r.work(false) })
			}
		}
		count, began := min(r.chunk, left), time.Now()
		if err := w.runBlocks(r.launch, first, count); err != nil {
			r.fail(err)
		}
		pace.Store(int64(time.Since(began)) / int64(count))
	}
}
