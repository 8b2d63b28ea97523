package nccl

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
)

// Comms are ranks that one process holds.
type Comms []*Comm

// Local makes a communicator of the given devices, in the order of their ranks, or else of all the
// machine's. Pass one [Run] the ops of all its ranks, or give each rank a goroutine.
func Local(ctx context.Context, devices ...*cuda.Device) (Comms, error) {
	if ctx == nil {
		return nil, unmade("context")
	}
	devices, err := distinctDevices(devices)
	if err != nil {
		return nil, err
	}
	id, err := newID(devices[0])
	if err != nil {
		return nil, err
	}
	comms := make(Comms, len(devices))
	joins, ctx := errgroup.WithContext(ctx)
	for rank, d := range devices {
		joins.Go(func() (err error) {
			comms[rank], err = Join(ctx, d, id, rank, len(devices))
			return err
		})
	}
	if err := joins.Wait(); err != nil {
		_ = comms.Close(ctx) // ctx has ended, so this aborts those that joined.
		return nil, err
	}
	return comms, nil
}

func distinctDevices(given []*cuda.Device) (devices []*cuda.Device, err error) {
	for _, d := range given {
		resolved, _, err := connectorOf(d)
		if err != nil {
			return nil, err
		}
		if d = (*cuda.Device)(resolved); slices.Contains(devices, d) {
			return nil, errs.New(errs.Value, "%v is given twice, but each rank needs a device of its own", d)
		}
		devices = append(devices, d)
	}
	if len(devices) > 0 {
		return devices, nil
	}
	count, err := cuda.DeviceCount()
	for ordinal := 0; ordinal < count && err == nil; ordinal++ {
		var d *cuda.Device
		d, err = cuda.OpenDevice(ordinal)
		devices = append(devices, d)
	}
	return devices, err
}

// Close closes the ranks side by side, since each may wait for the others.
func (comms Comms) Close(ctx context.Context) error {
	var closes errgroup.Group
	for _, c := range comms {
		closes.Go(func() error { return c.Close(ctx) })
	}
	return closes.Wait()
}
