package sort

// MaxSelected is the largest k that [Select] takes: the network sorts that many of any dtype.
const MaxSelected = 2048

func (t *tuning) selectionVariant(keyBytes int) variant {
	return variant{name: "select", tile: t.selection, keyBytes: keyBytes, lanes: warpSize}
}

// selectFirst writes the start of each sorted row. It thins the rows until they are cheap to sort.
func (j *job) selectFirst(out, in labelled) {
	k := out.length
	for in.length > min(max(2*k, j.selectionLength), j.networkLength(j.keyBytes, true)) {
		in = j.thin(in, k)
	}
	j.networkSort(out, in)
}

// thin keeps, in their order, the k elements of each tile that sort first.
func (j *job) thin(in labelled, k int) labelled {
	v := j.selectionVariant(j.keyBytes)
	// Tiles are large enough to lose most of their keys, and share a row out evenly.
	largest := v.items * min(max(j.selectionThreads, roundUp(16*k/v.items, warpSize)), v.threads)
	threads := roundUp(ceilDiv(in.length, ceilDiv(in.length, largest)*v.items), warpSize)
	size := threads * v.items
	tiles, survivors := ceilDiv(in.length, size), in.length/size*k+min(in.length%size, k)

	out := labelled{j.alloc(j.rows * survivors * j.keyBytes), j.alloc(j.rows * survivors * indexBytes), survivors}
	j.launch(v, geometry{blocks: j.rows * tiles, threads: threads},
		[]buffer{in.values, in.indices, out.values, out.indices}, in.length, tiles, k, survivors)
	return out
}
