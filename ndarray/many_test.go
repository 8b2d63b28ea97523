package ndarray_test

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

func ExampleFromSlices() {
	arrays, err := nd.FromSlices(nd.Shaped([]float32{1, 2, 3, 4}, 2, 2), nd.Shaped([]int32{10, 20}))
	if err != nil {
		log.Fatal(err)
	}
	weights, bias := arrays[0], arrays[1]
	defer weights.Free()
	defer bias.Free()

	sums, total := make([]float64, 2), 0
	if err := nd.Run(weights.Sum(1).Add(bias).Into(sums), bias.Sum().Into(&total)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sums, total)
	// Output: [13 27] 30
}

func TestManyArraysGoUpAndComeBack(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for _, c := range []struct{ count, most int }{{0, 1}, {20, 1}, {5, 100}, {500, 100}, {200, 50_000}, {30, 400_000}} {
		want, got := make([][]byte, c.count), make([][]byte, c.count)
		slices, results := make([]nd.HostSlice, c.count), make([]nd.Result, c.count)
		for i := range want {
			want[i] = make([]byte, random.IntN(c.most))
			_, _ = source.Read(want[i])
			slices[i] = nd.Shaped(want[i])
		}
		before := cuda.Stats()
		arrays, err := nd.FromSlices(slices...)
		require.NoError(t, err)
		for i, a := range arrays {
			skip := min(i%3, a.Size()) // to start at odd addresses
			want[i], results[i] = want[i][skip:], a.Slice(nd.From(skip)).Into(&got[i])
		}
		require.NoError(t, nd.Run(results...))
		for i, a := range arrays {
			require.True(t, bytes.Equal(want[i], got[i]), "array %d of %v", i, c)
			a.Free()
		}
		if after := cuda.Stats(); c.count == 500 {
			assert.Equal(t, []int{2, 0, 1}, []int{after.Launches - before.Launches, after.Copies - before.Copies, after.Syncs - before.Syncs})
		}
	}
}

func TestARunWaitsOnceForItsSmallResults(t *testing.T) {
	x, before := nd.Arange(nd.Int64, 4), cuda.Stats().Syncs
	var sum, greatest int
	var doubled []int
	require.NoError(t, nd.Run(x.Sum().Into(&sum), x.Mul(2).Into(&doubled), x.Max().Into(&greatest)))
	assert.Equal(t, []any{6, 3, []int{0, 2, 4, 6}, 1}, []any{sum, greatest, doubled, cuda.Stats().Syncs - before})
}

func TestSmallResultsReachTheHostWithNoCopy(t *testing.T) {
	x, before := nd.Arange(nd.Int64, 1000), cuda.Stats()
	sum, err := nd.Item[int](x.Sum())
	require.NoError(t, err)
	assert.Equal(t, []int{499500, 0, 1}, []int{sum, cuda.Stats().Copies - before.Copies, cuda.Stats().Syncs - before.Syncs})

	// A result that is large, or that the device goes on to read, is still made on the device.
	var greatest int
	var below []int
	before = cuda.Stats()
	require.NoError(t, nd.Run(x.Sum().Into(&sum), x.Max().Into(&greatest), x.Sub(x.Max()).Into(&below)))
	assert.Equal(t, []int{499500, 999, -999, 0, 1}, []int{sum, greatest, below[0], below[999], cuda.Stats().Syncs - before.Syncs})
}

func TestMovingManyArraysFailsAsAWhole(t *testing.T) {
	d, err := cuda.DefaultDevice()
	require.NoError(t, err)
	before := d.MemoryPool().Stats().InUse
	_, err = nd.FromSlices(nd.Shaped([]int{1}), nd.Shaped([]int{1}, 2))
	assert.ErrorIs(t, err, nd.ErrShape)
	assert.ErrorContains(t, err, "slice 1")
	assert.LessOrEqual(t, d.MemoryPool().Stats().InUse, before)
	_, err = nd.FromSlices(nd.HostSlice{})
	assert.ErrorIs(t, err, nd.ErrDType)
	_, err = nd.FromSlicesOn(new(cuda.Stream), nd.Shaped([]int{1}))
	assert.ErrorIs(t, err, nd.ErrValue)

	arrays, err := nd.FromSlices(nd.Shaped([]int{1}), nd.Shaped([]int{2}))
	require.NoError(t, err)
	defer arrays[0].Free()
	arrays[1].Free()
	var first, second []int
	assert.ErrorIs(t, nd.Run(arrays[0].Into(&first), arrays[1].Into(&second)), nd.ErrFreed)
	assert.Nil(t, first)
}

func pinnedBytes(t testing.TB, size int) []byte {
	stream, err := cuda.DefaultStream()
	require.NoError(t, err)
	m, err := stream.AllocPinned(size)
	require.NoError(t, err)
	t.Cleanup(m.Free)
	slice, err := cuda.PinnedSlice[byte](m)
	require.NoError(t, err)
	return slice
}

func TestPinnedSlicesTakeOneCopy(t *testing.T) {
	pinned := pinnedBytes(t, 5<<20)[3:]
	_, _ = rand.NewChaCha8([32]byte{}).Read(pinned)
	want, before := bytes.Clone(pinned), cuda.Stats().Copies
	x, err := nd.FromSlice(pinned)
	require.NoError(t, err)
	defer x.Free()
	clear(pinned)
	require.NoError(t, nd.Run(x.Slice(nd.From(7)).Into(pinned[7:])))
	clear(want[:7])
	assert.True(t, bytes.Equal(want, pinned))
	assert.Equal(t, 2, cuda.Stats().Copies-before)
}

func BenchmarkRoundTripOf1000Arrays(b *testing.B) {
	data := make([]float32, 256)
	slices := make([]nd.HostSlice, 1000)
	for i := range slices {
		slices[i] = nd.Shaped(data)
	}
	b.Run("together", func(b *testing.B) {
		results := make([]nd.Result, len(slices))
		for b.Loop() {
			arrays, err := nd.FromSlices(slices...)
			require.NoError(b, err)
			for i, a := range arrays {
				results[i] = a.Into(data)
			}
			require.NoError(b, nd.Run(results...))
			for _, a := range arrays {
				a.Free()
			}
		}
	})
	b.Run("one by one", func(b *testing.B) {
		for b.Loop() {
			for range slices {
				roundTrip(b, data)
			}
		}
	})
}

func BenchmarkRoundTripOf256MiB(b *testing.B) {
	const size = 256 << 20
	for name, data := range map[string][]byte{"pinned": pinnedBytes(b, size), "staged": make([]byte, size)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(2 * size)
			for b.Loop() {
				roundTrip(b, data)
			}
		})
	}
}

func roundTrip[T nd.Element](b *testing.B, data []T) {
	x, err := nd.FromSlice(data)
	require.NoError(b, err)
	require.NoError(b, nd.Run(x.Into(data)))
	x.Free()
}
