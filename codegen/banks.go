package codegen

import (
	"slices"
	"sync"
)

// banks is the number of words of shared memory that a warp can reach at once.
const banks = 32

// bankTurns returns how many turns some threads of a warp take to reach their addresses in shared memory.
func bankTurns(threads int, address func(thread int) int) int {
	var words [banks][]int
	turns := 0
	for thread := range threads {
		word := address(thread) >> 2
		if bank := &words[word&(banks-1)]; !slices.Contains(*bank, word) {
			*bank = append(*bank, word)
			turns = max(turns, len(*bank))
		}
	}
	return turns
}

// pitchTurns holds the turns of a warp whose threads are a pitch apart, for each pitch modulo all the banks' bytes.
var pitchTurns = sync.OnceValue(func() *[4 * banks]int {
	turns := new([4 * banks]int)
	for pitch := range turns {
		turns[pitch] = bankTurns(WarpThreads, func(thread int) int { return thread * (len(turns) + pitch) })
	}
	return turns
})

// paddedPitch adds a piece or two to a pitch in bytes, if that spreads a warp over more banks.
func paddedPitch(pitch int) int {
	turns, best := pitchTurns(), pitch
	for _, padded := range [...]int{pitch + VectorBytes, pitch + 2*VectorBytes} {
		if turns[padded%len(turns)] < turns[best%len(turns)] && turns[best%len(turns)] > 2 {
			best = padded
		}
	}
	return best
}

// laneShare returns how many consecutive steps each lane of a scan takes in a box. Lanes are that far
// apart in shared memory, so a few more steps than needed can spare the warp a queue at one bank.
func (e *emitter) laneShare() int {
	const tries = 4
	least := CeilDiv(e.schedule.Box.Sides[e.lanes.inner()], e.schedule.Lanes)
	best, lowest := 0, 0
	for share := least; share < least+tries; share++ {
		cost := 2 * len(e.stages) // the instructions around the accesses
		for v, st := range e.stages {
			cost += bankTurns(min(WarpThreads, e.schedule.Rows*e.schedule.Lanes), func(thread int) int {
				return e.firstElement(st, thread, share) * v.DType.Size()
			})
		}
		if cost *= share; best == 0 || cost < lowest {
			best, lowest = share, cost
		}
	}
	return best
}

// firstElement returns where in a stage a thread of a scan starts its walk.
func (e *emitter) firstElement(st stage, thread, share int) int {
	s := e.schedule
	row, at := thread%s.Rows, thread/s.Rows*share*st.pitches[e.lanes.inner()]
	for _, axis := range slices.Backward(e.rows.Axes) {
		at += row % s.Box.Sides[axis] * st.pitches[axis]
		row /= s.Box.Sides[axis]
	}
	return at
}
