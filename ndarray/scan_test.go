package ndarray_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/reduction"
)

// An accumulator packs the map y -> scale*y + shift, modulo 2^32. Composing those does not commute.
var recurrence = reduction.New("int64 scale, int64 shift", "int64 y",
	"scale << 32 | shift",
	"(long long)((unsigned long long)((unsigned)(a >> 32) * (unsigned)(b >> 32)) << 32 | ((unsigned)a * (unsigned)(b >> 32) + (unsigned)b))",
	"y = (unsigned)a", "1LL << 32", "recurrence")

func TestScanKeepsTheOrderOfItsOperands(t *testing.T) {
	for _, c := range []struct{ rows, columns, axis int }{{1, 200_003, 1}, {301, 70, 1}, {3001, 7, 0}} {
		size := c.rows * c.columns
		scales, shifts, want := drawInts(5, size, 0, 500), drawInts(6, size, 0, 1000), make([]int, size)
		for i := range want {
			scales[i] = 2*scales[i] + 1 // an odd scale forgets nothing
			before := 0
			if c.axis == 1 && i%c.columns > 0 {
				before = want[i-1]
			} else if c.axis == 0 && i >= c.columns {
				before = want[i-c.columns]
			}
			want[i] = int(uint32(before*scales[i] + shifts[i]))
		}
		got := nd.Scan(recurrence, c.axis, arrayOf(t, scales, c.rows, c.columns), arrayOf(t, shifts, c.rows, c.columns))
		assert.Equal(t, want, intsOf(t, got), c)
	}
}

func TestScanSeesPositionsAndScalars(t *testing.T) {
	latest := reduction.New("int64 x, int64 limit", "int64 at", "x > limit ? _J : -1", "max(a, b)", "at = a", "-1", "latest")
	x := arrayOf(t, []int{0, 9, 0, 0, 9, 0, 9, 0}, 2, 4)
	assert.Equal(t, []int{-1, 1, 1, 1, 0, 0, 2, 2}, intsOf(t, nd.Scan(latest, -1, x, 5)))
}

func TestScanRefusesBadCalls(t *testing.T) {
	x := counting(t, 3)
	pair := reduction.New("T x", "T y, T z", "x", "a + b", "y = z = a", "0", "pair")
	assert.ErrorContains(t, nd.Scan(pair, 0, x).Err(), "one output, not 2")
	assert.ErrorIs(t, nd.Scan(nil, 0, x).Err(), nd.ErrValue)
	assert.ErrorIs(t, nd.Scan(recurrence, 0, x).Err(), nd.ErrValue)
	assert.ErrorIs(t, nd.Scan(recurrence, 1, x, x).Err(), nd.ErrAxis)
}

func TestCumSumIsOneKernelWithRepeatableBits(t *testing.T) {
	e := counting(t, 300_007).AsType(nd.Float32).Sqrt().CumSum().Mul(3)
	explained, err := e.Explain()
	require.NoError(t, err)
	assert.Len(t, explained.Steps, 1)

	first, err := nd.ToSlice[float32](e)
	require.NoError(t, err)
	assert.InEpsilon(t, 2*300_006.5*547.7285, first[len(first)-1], 1e-4) // three times the integral of the root
	for range 3 {
		again, err := nd.ToSlice[float32](e)
		require.NoError(t, err)
		assert.Equal(t, first, again)
	}
}
