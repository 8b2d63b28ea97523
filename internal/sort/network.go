package sort

import "math/bits"

// groupSize is the number of items that a thread of the network holds at once.
const groupSize = 16

// itemBytes returns the size of network.cuh's Item.
func itemBytes(keyBytes int, indexed bool) int {
	if indexed {
		keyBytes *= 2
	}
	return max(keyBytes, 4)
}

// networkLength returns the longest row that the network sorts.
func (t *tuning) networkLength(keyBytes int, indexed bool) int {
	return t.networkBytes / itemBytes(keyBytes, indexed)
}

func (t *tuning) networkVariant(keyBytes int, indexed bool) variant {
	threads := max(t.networkLength(keyBytes, indexed)/groupSize, t.networkGroups)
	if t.lanes == 1 {
		threads = 1
	}
	// Threads with the largest items need twice the registers.
	blocks := max(t.networkResident/ceilDiv(itemBytes(keyBytes, indexed), 8)/threads, 1)
	return variant{name: "network", tile: tile{threads, groupSize, blocks}, keyBytes: keyBytes, indexed: indexed, lanes: 1}
}

// labelled is rows of values, with the index that each had at first. Either may be absent: from an
// input, indices are then positions, and from an output they are not wanted.
type labelled struct {
	values, indices buffer
	length          int
}

// networkSort sorts short rows, and keeps as much of the start of each as out has room for.
func (j *job) networkSort(out, in labelled) {
	v := j.networkVariant(j.keyBytes, out.indices.memory != nil)
	rowBits := bits.Len(uint(in.length - 1))
	groups := max(1<<rowBits/groupSize, j.networkGroups)
	g := geometry{
		blocks: ceilDiv(j.rows, groups*groupSize>>rowBits), threads: min(groups, v.threads),
		sharedBytes: groups * (groupSize + 1) * itemBytes(j.keyBytes, v.indexed),
	}
	j.launch(v, g, []buffer{in.values, in.indices, out.values, out.indices}, j.rows, in.length, out.length, rowBits, groups)
}
