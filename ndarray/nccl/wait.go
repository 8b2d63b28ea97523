package nccl

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/gonda/gonda/internal/driver"
)

// attempt runs work that depends on other ranks, and returns as soon as it does or ctx ends, whatever it
// is blocked in. On a failure it aborts the Comms, and calls abandon once neither work nor NCCL can touch
// any memory.
func (comms Comms) attempt(ctx context.Context, work func() error, abandon func()) (err error) {
	var outcome error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		outcome = work()
	}()
	select {
	case <-returned:
		if err = outcome; err == nil {
			return nil
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	err = fmt.Errorf("%w: %w", ErrAborted, err)
	for _, c := range comms {
		c.end(err)
		c.release(func(drv driver.Comm) error {
			drv.Abort()
			return nil
		})
	}
	go func() {
		<-returned
		for _, c := range comms {
			<-c.released
		}
		abandon()
	}()
	return err
}

// hold calls f while no Comm can be released. The Comms are in the order of their serials.
func (comms Comms) hold(f func() error) error {
	for _, c := range comms {
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := context.Cause(c.life); err != nil {
			return err
		}
	}
	return f()
}

// ready reports whether all the Comms have finished joining or queueing.
func (comms Comms) ready() (bool, error) {
	all := true
	err := comms.hold(func() error {
		for _, c := range comms {
			ready, err := c.drv.Poll()
			if err != nil {
				return err
			}
			all = all && ready
		}
		return nil
	})
	return all, err
}

// drained reports whether all the messages have finished. NCCL is asked last, to vouch for them.
func (comms Comms) drained() (bool, error) {
	all := true
	for _, c := range comms {
		done, err := c.stream.Done()
		if err != nil {
			return false, err
		}
		all = all && done
	}
	ready, err := comms.ready()
	return all && ready, err
}

// poll asks until the answer is yes or an error, or ctx ends. NCCL has no other way to tell of a failure.
// It spins at first, as most waits are shorter than a sleep, and then adds at most a sixteenth to the wait.
func poll(ctx context.Context, ask func() (bool, error)) error {
	const spin, longestSleep = 2 * time.Millisecond, 5 * time.Millisecond
	for start := time.Now(); ctx.Err() == nil; {
		if yes, err := ask(); yes || err != nil {
			return err
		}
		if waited := time.Since(start); waited < spin {
			runtime.Gosched()
		} else {
			time.Sleep(min(waited/16, longestSleep))
		}
	}
	return context.Cause(ctx)
}
