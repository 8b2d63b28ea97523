package nvidia

import "cmp"

// Each method here spells one routine's arguments. Matrices have no gaps, so a leading dimension is
// always the number of rows.

func (c *solverCall) getrf() solverRoutine {
	t := c.element
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXgetrfbufferSize(c.handle, c.params, c.M, c.N, t, c.A, c.M, t, &w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXgetrf(c.handle, c.params, c.M, c.N, t, c.A, c.M, c.Pivots, t, w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}

func (c *solverCall) getrs() solverRoutine {
	return solverRoutine{run: func(*solverWork) solverStatus {
		return cusolverDnXgetrs(c.handle, c.params, c.op, c.N, c.K, c.element, c.A, c.N, c.Pivots, c.element, c.B, c.N, c.Info)
	}}
}

func (c *solverCall) potrf() solverRoutine {
	t := c.element
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXpotrfbufferSize(c.handle, c.params, blasLower, c.N, t, c.A, c.N, t, &w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXpotrf(c.handle, c.params, blasLower, c.N, t, c.A, c.N, t, w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}

func (c *solverCall) potrfBatched() solverRoutine {
	return solverRoutine{run: func(*solverWork) solverStatus {
		return cusolverDnTpotrfBatched(c.t, c.handle, blasLower, int32(c.N), c.A, int32(c.N), c.Info, int32(c.Batch))
	}}
}

func (c *solverCall) geqrf() solverRoutine {
	t := c.element
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXgeqrfbufferSize(c.handle, c.params, c.M, c.N, t, c.A, c.M, t, c.Values, t, &w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXgeqrf(c.handle, c.params, c.M, c.N, t, c.A, c.M, t, c.Values, t, w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}

func (c *solverCall) orgqr() solverRoutine {
	m, n, k := int32(c.M), int32(c.N), int32(c.K)
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnTorgqrbufferSize(c.t, c.handle, m, n, k, c.A, m, c.Values, &w.elements)
	}, func(w *solverWork) solverStatus {
		return cusolverDnTorgqr(c.t, c.handle, m, n, k, c.A, m, c.Values, w.ptr, w.elements, c.Info)
	}}
}

func (c *solverCall) syevd() solverRoutine {
	t := c.element
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXsyevdbufferSize(c.handle, c.params, c.job, blasLower, c.N, t, c.A, c.N, c.realElement, c.Values, t,
			&w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXsyevd(c.handle, c.params, c.job, blasLower, c.N, t, c.A, c.N, c.realElement, c.Values, t,
			w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}

func (c *solverCall) syevBatched() solverRoutine {
	t := c.element
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXsyevBatchedbufferSize(c.handle, c.params, c.job, blasLower, c.N, t, c.A, c.N, c.realElement, c.Values, t,
			&w.onDevice, &w.onHost, c.Batch)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXsyevBatched(c.handle, c.params, c.job, blasLower, c.N, t, c.A, c.N, c.realElement, c.Values, t,
			w.ptr, w.onDevice, w.host, w.onHost, c.Info, c.Batch)
	}}
}

// syevPaired gives the batched routine two copies of one small matrix. It finishes those in half the
// time of syevd, to which it would pass a batch of one.
func (c *solverCall) syevPaired() solverRoutine {
	call, pair := *c.LAPACKCall, *c
	call.Batch, pair.LAPACKCall = 2, &call
	batched := pair.syevBatched()
	// The pair's operands come first in the workspace, each aligned as an allocation is.
	matrix, values, info := c.N*c.N*c.DType.Size(), c.N*c.DType.Real().Size(), 4
	room := func(bytes int) devicePtr { return devicePtr(2*bytes+255) &^ 255 }
	move := func(to, from devicePtr, bytes int) solverStatus {
		if cuMemcpyAsync(to, from, bytes, c.stream) != success {
			return solverExecutionFailed
		}
		return 0
	}
	return solverRoutine{func(w *solverWork) solverStatus {
		status := batched.size(w)
		w.onDevice += int(room(matrix) + room(values) + room(info))
		return status
	}, func(w *solverWork) solverStatus {
		call.A, call.Values, call.Info = w.ptr, w.ptr+room(matrix), w.ptr+room(matrix)+room(values)
		w.ptr = call.Info + room(info)
		w.onDevice -= int(w.ptr - call.A)
		if status := cmp.Or(move(call.A, c.A, matrix), move(call.A+devicePtr(matrix), c.A, matrix)); status != 0 {
			return status
		}
		return cmp.Or(batched.run(w), move(c.A, call.A, matrix), move(c.Values, call.Values, values), move(c.Info, call.Info, info))
	}}
}

func (c *solverCall) syevjBatched() solverRoutine {
	n, batch := int32(c.N), int32(c.Batch)
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnTsyevjBatchedbufferSize(c.t, c.handle, c.job, blasLower, n, c.A, n, c.Values, &w.elements, c.syevj, batch)
	}, func(w *solverWork) solverStatus {
		return cusolverDnTsyevjBatched(c.t, c.handle, c.job, blasLower, n, c.A, n, c.Values, w.ptr, w.elements, c.Info, c.syevj, batch)
	}}
}

func (c *solverCall) gesvd() solverRoutine {
	t, job := c.element, byte('N')
	if c.Vectors {
		job = byte(choose(c.K == c.M, 'A', 'S'))
	}
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXgesvdbufferSize(c.handle, c.params, job, job, c.M, c.N, t, c.A, c.M, c.realElement, c.Values,
			t, c.U, c.M, t, c.V, c.N, t, &w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXgesvd(c.handle, c.params, job, job, c.M, c.N, t, c.A, c.M, c.realElement, c.Values,
			t, c.U, c.M, t, c.V, c.N, t, w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}

func (c *solverCall) gesvdjBatched() solverRoutine {
	m, n, batch := int32(c.M), int32(c.N), int32(c.Batch)
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnTgesvdjBatchedbufferSize(c.t, c.handle, c.job, m, n, c.A, m, c.Values, c.U, m, c.V, n, &w.elements, c.gesvdj, batch)
	}, func(w *solverWork) solverStatus {
		return cusolverDnTgesvdjBatched(c.t, c.handle, c.job, m, n, c.A, m, c.Values, c.U, m, c.V, n,
			w.ptr, w.elements, c.Info, c.gesvdj, batch)
	}}
}

func (c *solverCall) gesvdjAlone() solverRoutine {
	m, n := int32(c.M), int32(c.N)
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnTgesvdjbufferSize(c.t, c.handle, c.job, 0, m, n, c.A, m, c.Values, c.U, m, c.V, n, &w.elements, c.gesvdj)
	}, func(w *solverWork) solverStatus {
		return cusolverDnTgesvdj(c.t, c.handle, c.job, 0, m, n, c.A, m, c.Values, c.U, m, c.V, n,
			w.ptr, w.elements, c.Info, c.gesvdj)
	}}
}

func (c *solverCall) geev() solverRoutine {
	t, values := c.element, choose(c.realElement == blasFloat32, blasComplex64, blasComplex128)
	return solverRoutine{func(w *solverWork) solverStatus {
		return cusolverDnXgeevbufferSize(c.handle, c.params, solverValuesOnly, c.job, c.N, t, c.A, c.N, values, c.Values,
			t, 0, c.N, t, c.V, c.N, t, &w.onDevice, &w.onHost)
	}, func(w *solverWork) solverStatus {
		return cusolverDnXgeev(c.handle, c.params, solverValuesOnly, c.job, c.N, t, c.A, c.N, values, c.Values,
			t, 0, c.N, t, c.V, c.N, t, w.ptr, w.onDevice, w.host, w.onHost, c.Info)
	}}
}
