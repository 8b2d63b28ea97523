package nccl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gonda/gonda/internal/errs"
)

// Run runs ops as one group: they make progress together, and every read precedes every write. They may
// belong to several Comms. The other ranks must group the matching ops in the same way.
//
// Operands are read after the work that is queued on them, on any stream. Run returns once the results
// have arrived, and writes the destinations only then, as [ndarray.Run] would. Other streams and
// goroutines carry on meanwhile.
//
// If ctx ends or NCCL fails while the ranks communicate, the error matches [ErrAborted]: no destination
// has been written, and the group's Comms can only be closed. Other errors leave them usable.
func Run(ctx context.Context, ops ...Op) error {
	if ctx == nil {
		return unmade("context")
	}
	comms, err := commsOf(ops)
	if err != nil || len(comms) == 0 {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for _, c := range comms {
		defer context.AfterFunc(c.life, func() { cancel(context.Cause(c.life)) })()
	}
	for _, c := range comms {
		select {
		case c.turn <- struct{}{}:
			defer func() { <-c.turn }()
		case <-ctx.Done():
		}
		if err := cmp.Or(context.Cause(c.life), context.Cause(ctx)); err != nil {
			return ops[0].named(err)
		}
	}

	g := &group{comms: comms}
	if err := g.stage(ops); err != nil {
		g.free()
		return err
	}
	if err := comms.attempt(ctx, func() error { return g.exchange(ctx) }, g.free); err != nil {
		return fmt.Errorf("%s on rank %d of %d: %w", patternNames[ops[0].pattern], ops[0].comm.rank, ops[0].comm.size, err)
	}
	defer g.free()
	return g.deliver()
}

// commsOf checks the ops, and returns their Comms in the order of their serials.
func commsOf(ops []Op) (comms Comms, err error) {
	for _, o := range ops {
		switch {
		case o.err != nil:
			return nil, o.err
		case o.comm == nil:
			return nil, unmade("Op")
		case o.receives() && o.destination == nil:
			return nil, o.named(errs.New(errs.Value, "the result has no destination: name one with Into"))
		}
		comms = append(comms, o.comm)
	}
	slices.SortFunc(comms, func(a, b *Comm) int { return cmp.Compare(a.serial, b.serial) })
	return slices.Compact(comms), nil
}
