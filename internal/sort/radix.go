package sort

// longestChunk keeps the counts of a histogram's block within 32 bits.
const longestChunk = 1 << 30

func (t *tuning) radixVariants(keyBytes int, indexed, wide bool) (histogram, sweep variant) {
	countBytes, stagedBytes := 4, max(keyBytes, 4)
	if wide {
		countBytes = 8
	}
	if indexed {
		stagedBytes += countBytes
	}
	histogram = variant{name: "histogram", tile: t.histogram, keyBytes: keyBytes, countBytes: countBytes, lanes: t.lanes}
	sweep = histogram
	sweep.name, sweep.tile, sweep.indexed, sweep.window = "sweep", t.sweeps[stagedBytes/4-1], indexed, t.window
	return histogram, sweep
}

// radixSort sorts rows of any length, a byte of the key at a time. out gets their indices, or else their values.
func (j *job) radixSort(out, source buffer, length int, indexed bool) {
	histogram, sweep := j.radixVariants(j.keyBytes, indexed, length >= j.wideLength)
	passes, tiles, tableBytes := j.keyBytes, ceilDiv(length, sweep.size()), radix*sweep.countBytes

	// Tables of a count for each digit: one that holds the tickets, the histograms, some for the first
	// tile's window to fall on, and the statuses of each pass.
	firstStatus := 1 + j.rows*passes + j.window
	tickets := j.allocZeros((firstStatus + passes*j.rows*tiles) * tableBytes)
	histograms := tickets.from(tableBytes)

	chunk := j.rows * length / (j.histogramWaves * j.stream.Device().Properties().Multiprocessors)
	chunk = roundUp(min(max(chunk, sweep.size()), longestChunk), histogram.size())
	chunks := ceilDiv(length, chunk)
	j.launch(histogram, geometry{blocks: j.rows * chunks, threads: histogram.threads},
		[]buffer{source, histograms}, length, chunk, chunks)

	// Passes write to the two of each pair by turns, and the last pass to the first.
	var keys, positions [2]buffer
	if passes > 1 {
		keys[1] = j.alloc(source.size)
	}
	if indexed {
		positions[0] = out
		if passes > 1 {
			positions[1] = j.alloc(j.rows * length * sweep.countBytes)
		}
		if passes > 2 {
			keys[0] = j.alloc(source.size)
		}
	} else {
		keys[0] = out
	}
	for pass := range passes {
		to, statuses := (passes-1-pass)%2, tickets.from((firstStatus+pass*j.rows*tiles)*tableBytes)
		j.launch(sweep, geometry{blocks: j.rows * tiles, threads: sweep.threads},
			[]buffer{source, keys[to], positions[1-to], positions[to], histograms, statuses, tickets}, length, tiles, pass)
		source = keys[to]
	}
}
