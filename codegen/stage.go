package codegen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonda/gonda/internal/dtype"
)

// A Footprint is the part of an operand that one box touches.
type Footprint struct {
	// In global memory it is Stretches of StretchBytes each.
	Stretches, StretchBytes int
	// SharedBytes is the room that it needs in shared memory.
	SharedBytes int

	// A run is copied as it lies, gaps and all. It spans the run axes, and the legs lead from one to the next.
	run, legs []int
	runBytes  int
	// pitches holds the strides in shared memory, and lead is the room for the elements before the origin.
	pitches []int
	lead    int
}

// Footprint lays out what an access touches in a box of the given sides.
func (v *Value) Footprint(sides []int) Footprint {
	size, gap := v.DType.Size(), SectorBytes
	if v.Kind == Store {
		gap = 0
	}
	f := Footprint{Stretches: 1, StretchBytes: size, runBytes: size, pitches: make([]int, len(sides))}
	span := size
	for _, axis := range slices.SortedStableFunc(v.Axes.All(), func(a, b int) int { return v.Pace(a) - v.Pace(b) }) {
		stride, side := v.Address.Strides[axis], sides[axis]
		if stride == 0 || side == 1 {
			continue
		}
		pace := v.Pace(axis) * size
		joins := f.Stretches == 1 && pace <= f.StretchBytes+gap
		if joins {
			f.StretchBytes += (side - 1) * pace
		} else {
			f.Stretches *= side
		}
		// Lines that are whole sectors apart are parted, lest they all start on the same few banks.
		if joins && f.legs == nil && (f.run == nil || pace%SectorBytes != 0) {
			f.run, f.pitches[axis] = append(f.run, axis), stride
			f.lead += max(-stride, 0) * (side - 1) * size
			f.runBytes, span = f.StretchBytes, f.StretchBytes
			continue
		}
		// Runs share no piece, and keep their alignment.
		pitch := span + VectorBytes - size
		pitch = paddedPitch(pitch + (stride*size-pitch)&(VectorBytes-1))
		f.legs, f.pitches[axis] = append(f.legs, axis), pitch/size
		span += (side - 1) * pitch
	}
	f.lead = CeilDiv(f.lead, VectorBytes) * VectorBytes
	f.SharedBytes = (CeilDiv(span, VectorBytes) + 2) * VectorBytes
	return f
}

// A stage is an access's place in shared memory.
type stage struct {
	Footprint
	// name is that of its gonda::Stage, and place the C expression for where its origin lies.
	// A block that scouts holds two boxes, which take turns at that place and at its twin.
	name, place, twin string
}

func (e *emitter) layStages() {
	for _, v := range e.schedule.Box.Staged {
		f := v.Footprint(e.schedule.Box.Sides)
		st := stage{Footprint: f, name: e.newName("_s"), place: e.arguments.integer(dtype.Int32, e.sharedBytes+f.lead)}
		if e.sharedBytes += f.SharedBytes; v.Kind == Load && e.scouts() {
			st.twin = e.arguments.integer(dtype.Int32, e.sharedBytes+f.lead)
			e.sharedBytes += f.SharedBytes
		}
		e.stages[v] = st
	}
}

// stageBox points the stages at the box in hand, and may fill those of the loads.
func (e *emitter) stageBox(s *scope, fetches bool) {
	b := e.schedule.Box
	for _, v := range b.Staged {
		origin := e.pointer(v)
		for _, axis := range b.Order {
			if stride := v.Address.Strides[axis]; stride != 0 {
				origin += " + " + e.scaled(originName(axis), axis, stride)
			}
		}
		st := e.stages[v]
		if st.twin != "" {
			st.place = fmt.Sprintf("_half == %t ? %s : %s", fetches, st.place, st.twin)
		}
		s.once("const gonda::Stage<%s, _index> %s(%s, %s);", v.DType.CName(), st.name, origin, st.place)
		if v.Kind == Load && fetches {
			e.move(s, v)
		}
	}
	if b.Staged != nil && fetches {
		s.once("gonda::await_stages();")
	}
}

// move copies an access's part of the box between the two memories.
func (e *emitter) move(s *scope, v *Value) {
	st, sides := e.stages[v], e.schedule.Box.Sides
	room := func(axis int) string {
		if e.schedule.Unrolled.Has(axis) {
			return fmt.Sprint(sides[axis])
		}
		return roomName(axis)
	}
	lowest, length := "0", "1"
	for _, axis := range st.run {
		reach := e.pitched("("+room(axis)+" - 1)", axis, v.Pace(axis))
		if length += " + " + reach; st.pitches[axis] < 0 {
			lowest += " - " + reach
		}
	}
	perRun := CeilDiv(st.runBytes+VectorBytes-v.DType.Size(), VectorBytes)
	pieces, legs := perRun, []string(nil)
	for _, axis := range st.legs {
		pieces *= sides[axis]
		legs = append(legs, fmt.Sprintf("gonda::Leg<_index>{%s, %s, %s, %s}", e.scaled("1", axis, v.Address.Strides[axis]),
			e.pitched("1", axis, st.pitches[axis]), room(axis), e.divisor(sides[axis], dtype.Uint32)))
	}
	s.once("%s.move(%s);", st.name, list([]string{e.way(v), lowest, length, e.small(st.name, pieces), e.divisor(perRun, dtype.Uint32)}, legs))
}

// way returns the C object that moves the pieces of an access.
func (e *emitter) way(v *Value) string {
	b := e.schedule.Box
	switch {
	case v.Kind == Load:
		return "gonda::Fetch()"
	case b.HaloAxis < 0:
		return fmt.Sprintf("gonda::Flush{0, 0, %d}", math.MaxInt32/2)
	}
	// The mask is an argument, so that arrays which need no halo share the kernel.
	mask := e.small("mask", min(b.Halo, 1)*(SectorBytes-1))
	return fmt.Sprintf("gonda::Flush{%s > 0 ? %s : 0, %[2]s, %s}", originName(b.HaloAxis), mask,
		e.small("share bytes", b.step(b.HaloAxis)*v.Pace(b.HaloAxis)*v.DType.Size()))
}

// pitched is [emitter.scaled] within a box.
func (e *emitter) pitched(coordinate string, axis, pitch int) string {
	if pitch == 1 {
		return coordinate
	}
	return coordinate + " * " + e.small([3]int{axis, pitch}, pitch)
}

// offset is the C expression for the current element's place in a stage, as far as some axes decide it.
func (e *emitter) offset(st stage, axes AxisSet) string {
	terms := []string{"0"}
	for axis := range axes.All() {
		within := withinName(axis)
		switch {
		case st.pitches[axis] == 0:
			continue
		case e.schedule.Unrolled.Has(axis):
			within = axisName(axis)
		case e.rows.set().Has(axis):
			within += e.rows.perChunk().subscripts()
		}
		terms = append(terms, e.pitched(within, axis, st.pitches[axis]))
	}
	return strings.Join(terms, " + ")
}

// staged returns the C expression for the current element of an access, if that is in shared memory.
func (e *emitter) staged(s *scope, v *Value) (string, bool) {
	st, ok := e.stages[v]
	if !ok {
		return "", false
	}
	if finger := s.fingers[v]; finger != "" {
		return fmt.Sprintf("%s[%s]", finger, e.offset(st, e.schedule.Unrolled)), true
	}
	return fmt.Sprintf("%s.shared[%s]", st.name, e.offset(st, v.Axes)), true
}
