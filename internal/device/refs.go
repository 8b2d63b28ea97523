package device

import "sync/atomic"

// refs lets something be closed while it is in use: whoever leaves last destroys it.
// The lowest bit says that it is closed, and the rest count its users in two fields.
type refs struct{ state atomic.Int64 }

const (
	closedBit = 1
	// A user is a call in progress.
	oneUser = 2
	// A holder, such as a graph, puts destruction off without keeping the thing open for others.
	oneHolder = 1 << 32
)

func (r *refs) closed() bool { return r.state.Load()&closedBit != 0 }

func (r *refs) holders() int { return int(r.state.Load() / oneHolder) }

// usable reports whether the thing is open, or was when a call still in progress began.
func (r *refs) usable() bool { return r.state.Load()%oneHolder != closedBit }

// enter adds a user, unless the thing is closed.
func (r *refs) enter() bool {
	return r.addIf(oneUser, func(state int64) bool { return state&closedBit == 0 })
}

// hold adds a holder, unless the thing is destroyed.
func (r *refs) hold() bool {
	return r.addIf(oneHolder, func(state int64) bool { return state != closedBit })
}

func (r *refs) addIf(unit int64, allowed func(state int64) bool) bool {
	for {
		state := r.state.Load()
		if !allowed(state) {
			return false
		}
		if r.state.CompareAndSwap(state, state+unit) {
			return true
		}
	}
}

// leave removes a user or a holder, and reports whether the caller must destroy the thing.
func (r *refs) leave(unit int64) (last bool) { return r.state.Add(-unit) == closedBit }

// close reports whether the caller must destroy the thing.
func (r *refs) close() (last bool) { return r.state.Or(closedBit) == 0 }
