package device

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
)

const (
	smallChunk = 128 << 10
	largeChunk = 2 << 20
	// chunksPerStream is how many chunks of a size a stream's uploads may occupy before the next one waits.
	chunksPerStream = 32
	// chunksKept is how many chunks of a size stay allocated between transfers.
	chunksKept = 64
)

// A chunk is pinned memory through which Go memory reaches the device.
type chunk struct {
	bytes []byte
	// copied is recorded after the last copy that uses the chunk.
	copied driver.Event
	// reader is the timeline that may still be copying from the chunk.
	reader *timeline
}

// staging lends chunks. A transfer waits only for chunks that its own stream occupies.
type staging struct {
	device *Device

	mu sync.Mutex
	// returned is by chunk size, oldest first.
	returned map[int][]*chunk
	closed   bool
}

// take returns a chunk of at least size bytes, which are at most largeChunk, for work on t.
func (st *staging) take(t *timeline, size int) (*chunk, error) {
	if size <= smallChunk {
		size = smallChunk
	} else {
		size = largeChunk
	}
	c := st.find(t, size)
	if c == nil {
		return st.allocate(size)
	}
	if c.reader != nil {
		if err := c.copied.Synchronize(); err != nil {
			st.give(c, c.reader)
			return nil, err
		}
	}
	return c, nil
}

// find returns a free chunk or, if t occupies too many, the oldest of those.
func (st *staging) find(t *timeline, size int) *chunk {
	st.mu.Lock()
	defer st.mu.Unlock()
	chunks := st.returned[size]
	remove := func(i int) *chunk {
		c := chunks[i]
		st.returned[size] = slices.Delete(chunks, i, i+1)
		return c
	}
	var busy []*timeline
	occupied := 0
	for i, c := range chunks {
		if c.reader != nil && !slices.Contains(busy, c.reader) {
			if done, err := c.copied.Done(); done && err == nil {
				c.reader = nil
			} else {
				busy = append(busy, c.reader) // Its later chunks cannot be free either.
			}
		}
		if c.reader == nil {
			return remove(i)
		}
		if c.reader == t {
			occupied++
		}
	}
	if occupied < chunksPerStream {
		return nil
	}
	return remove(slices.IndexFunc(chunks, func(c *chunk) bool { return c.reader == t }))
}

func (st *staging) allocate(size int) (*chunk, error) {
	c := new(chunk)
	return c, st.device.create(func(drv driver.Device) error {
		host, err := drv.AllocPinned(size)
		if err != nil {
			return err
		}
		c.bytes = unsafe.Slice((*byte)(host), size)
		if c.copied, err = drv.NewEvent(driver.EventOptions{}); err != nil {
			return errors.Join(err, drv.FreePinned(host))
		}
		return nil
	})
}

func (c *chunk) at(offset int) unsafe.Pointer { return unsafe.Pointer(&c.bytes[offset]) }

// give returns a chunk, which reader, unless nil, uses until c.copied has passed.
func (st *staging) give(c *chunk, reader *timeline) {
	c.reader = reader
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.returned == nil {
		st.returned = map[int][]*chunk{}
	}
	chunks := append(st.returned[len(c.bytes)], c)
	if st.closed || len(chunks) > chunksKept {
		// Busy chunks stay listed, since they count against their stream.
		if i := slices.IndexFunc(chunks, (*chunk).free); i >= 0 {
			surplus := chunks[i]
			chunks = slices.Delete(chunks, i, i+1)
			inBackground(func() { st.destroy(surplus) })
		}
	}
	st.returned[len(c.bytes)] = chunks
}

func (c *chunk) free() bool {
	if c.reader == nil {
		return true
	}
	done, err := c.copied.Done()
	return done || err != nil
}

func (st *staging) destroy(c *chunk) {
	// These fail only after a fault, which other calls report.
	_ = c.copied.Close()
	_ = st.device.drv.FreePinned(c.at(0))
	st.device.leave(oneHolder)
}

// close is called once the device's streams are drained.
func (st *staging) close() {
	st.mu.Lock()
	returned := st.returned
	st.returned, st.closed = nil, true
	st.mu.Unlock()
	for _, chunks := range returned {
		for _, c := range chunks {
			st.destroy(c)
		}
	}
}
