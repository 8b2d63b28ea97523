package nccl

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/host"
)

// The fake is NCCL for CPU devices, with the habits that make NCCL hard to use: it queues its work
// late, drops NaNs, waits for dead ranks for ever, and leaves garbage here and elsewhere when it aborts.

const (
	fakeRanks = 3
	patience  = 45 * time.Second
)

var fakeDevices = sync.OnceValues(func() (devices []*cuda.Device, err error) {
	settings, err := device.Environment()
	drv := fakeDriver{host.New(host.Options{Devices: fakeRanks, Jitter: true})}
	for ordinal := 0; ordinal < fakeRanks && err == nil; ordinal++ {
		var d *device.Device
		d, err = device.Open(drv, ordinal, settings)
		devices = append(devices, (*cuda.Device)(d))
	}
	return devices, err
})

// patient returns a context that ends only if a test hangs.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func soon(t *testing.T, after time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), after)
	t.Cleanup(cancel)
	return ctx
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fakeComms(t *testing.T, size int) Comms {
	ctx := patient(t)
	comms, err := Local(ctx, must(fakeDevices())[:size]...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, comms.Close(ctx)) })
	return comms
}

func fakeOf(c *Comm) *fakeComm { return c.drv.(*fakeComm) }

type fakeDriver struct{ driver.Driver }

func (d fakeDriver) Open(ordinal int) (driver.Device, error) {
	opened, err := d.Driver.Open(ordinal)
	return fakeDevice{opened}, err
}

type fakeDevice struct{ driver.Device }

var (
	lastFakeID atomic.Uint32
	worlds     sync.Map
)

type world struct {
	joined, leaving atomic.Int32
	// wires is indexed by sender and receiver. Collectives and transfers do not share one.
	wires [fakeRanks][fakeRanks][2]chan []byte
}

func (fakeDevice) NewCommID() (driver.CommID, error) {
	number, w := lastFakeID.Add(1), new(world)
	for i := range fakeRanks * fakeRanks * 2 {
		w.wires[i/2/fakeRanks][i/2%fakeRanks][i%2] = make(chan []byte, 1000)
	}
	id := driver.CommID{1, byte(number), byte(number >> 8)}
	worlds.Store(id, w)
	return id, nil
}

func worldOf(id [128]byte) *world {
	found, _ := worlds.Load(driver.CommID(id))
	w, _ := found.(*world)
	return w
}

func (fakeDevice) Connect(id driver.CommID, rank, size int) (driver.Comm, error) {
	w := worldOf(id)
	if w == nil {
		return nil, errors.New("connection refused")
	}
	w.joined.Add(1)
	return &fakeComm{world: w, rank: rank, size: size, latency: time.Millisecond, aborted: make(chan struct{})}, nil
}

type fakeComm struct {
	*world
	rank, size           int
	aborted              chan struct{}
	finalized            bool
	latency              time.Duration
	running              sync.WaitGroup
	queueing, waiting    atomic.Int32
	broken, wasDestroyed atomic.Bool
}

func (c *fakeComm) Poll() (bool, error) {
	if c.broken.Load() {
		return false, errors.New("remote process exited")
	}
	return c.queueing.Load() == 0 && int(c.joined.Load()) == c.size && (!c.finalized || int(c.leaving.Load()) == c.size), nil
}

func (*fakeComm) Start(group []driver.Message) error {
	shares := map[*fakeComm][]driver.Message{}
	for _, m := range group {
		shares[m.Comm.(*fakeComm)] = append(shares[m.Comm.(*fakeComm)], m)
	}
	for c, share := range shares {
		if c.queueing.Add(1) > 1 {
			return errors.New("the communicator is not ready")
		}
		c.running.Add(1)
		time.AfterFunc(c.latency, func() {
			defer c.queueing.Add(-1)
			must(0, share[0].Stream.Callback(func(error) {
				defer c.running.Done()
				for _, m := range share {
					c.post(m)
				}
				c.waiting.Add(1)
				defer c.waiting.Add(-1)
				for _, m := range share {
					c.collect(m)
				}
			}))
		})
	}
	return nil
}

func bytesAt(p driver.Ptr, size int) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&p)), size) }

func wireOf(m driver.Message) int {
	if m.Pattern == driver.Send || m.Pattern == driver.Recv {
		return 1
	}
	return 0
}

func (c *fakeComm) post(m driver.Message) {
	size := m.Count * m.DType.Size()
	for to := range c.size {
		from := m.Src
		switch {
		case m.Pattern == driver.Recv, m.Pattern == driver.Broadcast && c.rank != m.Peer,
			(m.Pattern == driver.Send || m.Pattern == driver.Reduce) && to != m.Peer:
			continue
		case m.Pattern == driver.ReduceScatter:
			from += driver.Ptr(to * size)
		}
		c.wires[c.rank][to][wireOf(m)] <- slices.Clone(bytesAt(from, size))
	}
}

func garbage(size int) []byte { return bytes.Repeat([]byte{0xee}, size) }

func (c *fakeComm) collect(m driver.Message) {
	size := m.Count * m.DType.Size()
	for from := range c.size {
		single := m.Pattern == driver.Recv || m.Pattern == driver.Broadcast
		if m.Pattern == driver.Send || single && from != m.Peer || m.Pattern == driver.Reduce && c.rank != m.Peer {
			continue
		}
		part := garbage(size)
		select {
		case sent := <-c.wires[from][c.rank][wireOf(m)]:
			copy(part, sent)
		case <-c.aborted:
		}
		switch {
		case m.Pattern == driver.AllGather:
			copy(bytesAt(m.Dst+driver.Ptr(from*size), size), part)
		case single || from == 0:
			copy(bytesAt(m.Dst, size), part)
		default:
			fakeFolds[m.DType](m, unsafe.Pointer(&part[0]), from == c.size-1, c.size)
		}
	}
}

var fakeFolds = map[dtype.DType]func(m driver.Message, part unsafe.Pointer, last bool, ranks int){
	dtype.Int8: foldAll(fold[int8]), dtype.Uint8: foldAll(fold[uint8]), dtype.Int32: foldAll(fold[int32]), dtype.Uint32: foldAll(fold[uint32]),
	dtype.Int64: foldAll(fold[int64]), dtype.Uint64: foldAll(fold[uint64]), dtype.Float32: foldAll(fold[float32]), dtype.Float64: foldAll(fold[float64]),
	dtype.Float16: foldAll(func(f driver.Fold, a, b float16.Float16, divisor int) float16.Float16 {
		return float16.Fromfloat32(fold(f, a.Float32(), b.Float32(), divisor))
	}),
}

func foldAll[T any](fold func(f driver.Fold, a, b T, divisor int) T) func(driver.Message, unsafe.Pointer, bool, int) {
	return func(m driver.Message, part unsafe.Pointer, last bool, divisor int) {
		if !last || m.Fold != driver.FoldMean {
			divisor = 1
		}
		into := unsafe.Slice(*(**T)(unsafe.Pointer(&m.Dst)), m.Count)
		for i, b := range unsafe.Slice((*T)(part), m.Count) {
			into[i] = fold(m.Fold, into[i], b, divisor)
		}
	}
}

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

func fold[T number](f driver.Fold, a, b T, divisor int) T {
	switch {
	case f == driver.FoldSum || f == driver.FoldMean:
		return (a + b) / T(divisor)
	case f == driver.FoldProd:
		return a * b
	case f == driver.FoldMax && a > b, f == driver.FoldMin && a < b:
		return a
	}
	return b
}

func (c *fakeComm) Finalize() error {
	c.finalized = true
	c.leaving.Add(1)
	return nil
}

func (c *fakeComm) Destroy() error {
	c.wasDestroyed.Store(true)
	return nil
}

func (c *fakeComm) Abort() {
	close(c.aborted)
	c.running.Wait()
	for to := range c.size {
		for _, wire := range c.wires[c.rank][to] {
			for range len(wire) {
				select {
				case sent := <-wire:
					wire <- garbage(len(sent))
				default:
				}
			}
		}
	}
	if !c.finalized {
		c.leaving.Add(1)
	}
}
