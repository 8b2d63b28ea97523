package npy

import (
	"context"
	"io"
	"time"
)

// lastReadGrace lets a Read that is merely slow end before the reader is its owner's again.
const lastReadGrace = 100 * time.Millisecond

// cancellable gives up on a Read that is blocked when its context ends. Since that Read goes on, it
// reads into a buffer of its own.
type cancellable struct {
	ctx    context.Context
	r      io.Reader
	buffer []byte
}

func (c *cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	if len(c.buffer) < len(p) {
		c.buffer = make([]byte, len(p))
	}
	var (
		n   int
		err error
	)
	done, buffer := make(chan struct{}), c.buffer[:len(p)]
	go func() {
		defer close(done)
		n, err = c.r.Read(buffer)
	}()
	select {
	case <-done:
		return copy(p, buffer[:n]), err
	case <-c.ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(lastReadGrace):
	}
	return 0, c.ctx.Err()
}
