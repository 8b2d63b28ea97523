package nccl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// ErrAborted is the class of the failure that ended a communicator, and of every later use of it.
// The error matches its cause too, such as [context.DeadlineExceeded].
var ErrAborted = errors.New("the communicator was aborted")

var errClosed = errs.New(errs.Freed, "the communicator was closed")

// ID is where the ranks of one communicator meet. It serves once, and its maker must run until they have.
type ID [128]byte

// NewID makes an ID, for the caller to pass to every rank. It starts to listen for them on the network.
func NewID() (ID, error) { return newID(nil) }

func newID(d *cuda.Device) (ID, error) {
	_, connector, err := connectorOf(d)
	if err != nil {
		return ID{}, err
	}
	id, err := connector.NewCommID()
	return ID(id), err
}

// connectorOf resolves a nil device to the default one, and refuses one that has no NCCL.
func connectorOf(d *cuda.Device) (resolved *device.Device, connector driver.Connector, err error) {
	if d == nil {
		if d, err = cuda.DefaultDevice(); err != nil {
			return nil, nil, err
		}
	}
	if resolved = (*device.Device)(d); !resolved.Valid() {
		return nil, nil, unmade("device")
	}
	err = resolved.Use(func(drv driver.Device) error {
		var ok bool
		if connector, ok = drv.(driver.Connector); !ok {
			return errs.New(errors.ErrUnsupported, "NCCL needs an NVIDIA GPU, and the device is %v", d)
		}
		return nil
	})
	return resolved, connector, err
}

func unmade(what string) error { return errs.New(errs.Value, "the %s is nil or a zero value", what) }

// Comm is one rank's end of a communicator. It may be used from any goroutine, and runs one group at a
// time. It holds threads, sockets and device memory until it is closed.
type Comm struct {
	rank, size int
	// serial is the order in which the turns and locks of several Comms are taken.
	serial uint64
	// stream runs nothing but the Comm's messages, so waiting for a rank holds no other work up.
	stream *device.Stream
	// life ends with the reason why the Comm can no longer be used.
	life context.Context
	end  context.CancelCauseFunc

	// turn is full while a Run has the Comm. It guards receipts.
	turn     chan struct{}
	receipts map[link]uint64

	// mu is held during each call of drv, which is nil once its release has begun.
	mu  sync.Mutex
	drv driver.Comm

	releasing  sync.Once
	released   chan struct{}
	releaseErr error
}

var lastSerial atomic.Uint64

// Join makes a device the given rank of size ranks, and waits until all have joined with the same ID or
// ctx ends. ctx has no effect afterwards. Each rank needs a GPU of its own; nil is the default device.
func Join(ctx context.Context, d *cuda.Device, id ID, rank, size int) (*Comm, error) {
	if err := checkJoin(ctx, rank, size); err != nil {
		return nil, err
	}
	if id == (ID{}) {
		return nil, unmade("ID")
	}
	resolved, connector, err := connectorOf(d)
	if err != nil {
		return nil, err
	}
	c := &Comm{
		rank: rank, size: size, serial: lastSerial.Add(1),
		turn: make(chan struct{}, 1), receipts: map[link]uint64{}, released: make(chan struct{}),
	}
	if c.stream, err = resolved.NewStream(0, false); err != nil {
		return nil, err
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	alone := Comms{c}
	err = alone.attempt(ctx, func() error {
		if err := c.connect(connector, id); err != nil {
			return err
		}
		return poll(ctx, alone.ready)
	}, func() {})
	if err != nil {
		return nil, fmt.Errorf("joining as rank %d of %d: %w", rank, size, err)
	}
	return c, nil
}

func checkJoin(ctx context.Context, rank, size int) error {
	if ctx == nil {
		return unmade("context")
	}
	return checkRank(rank, size)
}

func checkRank(rank, size int) error {
	if rank < 0 || rank >= size || size > math.MaxInt32 {
		return errs.New(errs.Value, "there is no rank %d among %d", rank, size)
	}
	return nil
}

func (c *Comm) connect(connector driver.Connector, id ID) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err = context.Cause(c.life); err == nil {
		c.drv, err = connector.Connect(driver.CommID(id), c.rank, c.size)
	}
	return err
}

func (c *Comm) valid() bool { return c != nil && c.stream != nil }

// Rank returns this rank's number, from 0.
func (c *Comm) Rank() int {
	if !c.valid() {
		return 0
	}
	return c.rank
}

// Size returns the number of ranks.
func (c *Comm) Size() int {
	if !c.valid() {
		return 0
	}
	return c.size
}

// Device returns the device that this rank's arrays must be on.
func (c *Comm) Device() *cuda.Device {
	if !c.valid() {
		return new(cuda.Device)
	}
	return (*cuda.Device)(c.stream.Device())
}

// Close delivers what has been sent and releases the communicator. Every rank should call it before it
// exits, and it may wait for the others; if ctx ends first, the communicator is aborted instead. A Run
// that is under way fails. Close is safe on nil, twice, and after an abort.
func (c *Comm) Close(ctx context.Context) error {
	if !c.valid() {
		return nil
	}
	if ctx == nil {
		return unmade("context")
	}
	c.end(errClosed)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
	}
	c.release(func(drv driver.Comm) error { return dismantle(ctx, drv) })
	select {
	case <-c.released:
		return c.releaseErr
	case <-ctx.Done():
		return fmt.Errorf("closing rank %d: %w", c.rank, context.Cause(ctx))
	}
}

func dismantle(ctx context.Context, drv driver.Comm) error {
	err := context.Cause(ctx)
	if err == nil {
		err = drv.Finalize()
	}
	if err == nil {
		err = poll(ctx, drv.Poll)
	}
	if err == nil {
		return drv.Destroy()
	}
	drv.Abort()
	return fmt.Errorf("%w: %w", ErrAborted, err)
}

// release gives the driver's communicator up, once. That happens in the background, as NCCL sets no
// bound on it.
func (c *Comm) release(dispose func(driver.Comm) error) {
	c.releasing.Do(func() {
		go func() {
			defer close(c.released)
			c.mu.Lock()
			drv := c.drv
			c.drv = nil
			c.mu.Unlock()
			if drv != nil {
				c.releaseErr = dispose(drv)
			}
			_ = c.stream.Close() // It fails only after a fault, which other calls report.
		}()
	})
}
