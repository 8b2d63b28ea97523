package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
)

// The routines' results are tested through ndarray/linalg and ndarray/fft.

func TestLAPACKRefusesWhatCuSOLVERWould(t *testing.T) {
	for name, c := range map[string]driver.LAPACKCall{
		"empty":             {Routine: driver.Potrf},
		"wide SVD":          {Routine: driver.Gesvd, M: 2, N: 3, K: 2},
		"large Jacobi":      {Routine: driver.Gesvd, M: 33, N: 2, K: 33, Batch: 2, U: 256, V: 512},
		"thin Jacobi":       {Routine: driver.Gesvd, M: 3, N: 2, K: 2, Batch: 1, U: 256, V: 512},
		"oblong batched LU": {Routine: driver.Getrf, M: 3, N: 2, Batch: 1},
		"wide Q":            {Routine: driver.Orgqr, M: 2, N: 3, K: 2},
		"long batch":        {Routine: driver.Potrf, N: 1, Batch: driver.MaxBatch + 1},
	} {
		c.DType = dtype.Float32
		assert.ErrorIs(t, checkLAPACK(&c), errs.Value, name)
	}
	assert.ErrorIs(t, checkLAPACK(&driver.LAPACKCall{Routine: driver.Potrf, DType: dtype.Float16, N: 1}), errs.DType)
}

func TestFFTRefusesWhatCuFFTWould(t *testing.T) {
	f := driver.FFT{From: dtype.Float32, To: dtype.Complex64, Lengths: [3]int{4}, Rank: 1, Batch: 1}
	assert.NoError(t, checkFFT(f, false, 256, 512))
	assert.ErrorIs(t, checkFFT(f, false, 256, 516), errs.Value)
	assert.ErrorIs(t, checkFFT(f, true, 256, 512), errs.Value)
	f.To = dtype.Complex128
	assert.ErrorIs(t, checkFFT(f, false, 256, 512), errs.DType)
}
