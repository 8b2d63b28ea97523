package cuda_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
)

func TestTransfersOfEverySize(t *testing.T) {
	_, s := start(t)
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 1000, 32 << 10, 32<<10 + 1, 128<<10 + 1, 256<<10 + 1, mib - 1, 33*mib + 5} {
		m := must(s.Alloc(size + 3))(t)
		want, got := make([]byte, size), make([]byte, size)
		_, _ = random.Read(want)
		source := bytes.Clone(want)
		require.NoError(t, cuda.Upload(s, m.At(3), source))
		clear(source)
		require.NoError(t, cuda.Download(nil, got, m.At(1).Add(2)))
		assert.True(t, bytes.Equal(want, got), "%d bytes", size)
		m.Free()
	}
}

func TestCopiesInEveryDirection(t *testing.T) {
	d, s := start(t)
	first, second, third := must(s.AllocPinned(8))(t), must(s.AllocPinned(8))(t), must(s.AllocPinned(8))(t)
	a, b := must(s.Alloc(8))(t), must(s.Alloc(8))(t)
	assert.True(t, first.IsPinned() && !a.IsPinned())
	assert.Same(t, d, first.Device())
	copy(must(cuda.PinnedSlice[byte](first))(t), "abcdefgh")

	delay(t, s)
	require.NoError(t, s.Copy(a.At(0), first.At(0), 8))
	require.NoError(t, s.Memset(a.At(1), '-', 2))
	require.NoError(t, s.Copy(b.At(0), a.At(0), 8))
	require.NoError(t, s.Copy(second.At(0), b.At(0), 8))
	require.NoError(t, s.Copy(third.At(0), second.At(0), 8))
	require.NoError(t, cuda.Upload(s, third.At(7), []byte("!")))
	seen := must(cuda.PinnedSlice[byte](third))(t)
	assert.Equal(t, "a--defg!", string(seen))

	delay(t, s)
	require.NoError(t, third.At(0).CopyFrom(first.At(4), 2))
	assert.Equal(t, "ef-defg!", string(seen))
	delay(t, s)
	require.NoError(t, third.At(6).Memset('.', 2))
	assert.Equal(t, "ef-def..", string(seen))
	assert.Equal(t, seen, read[byte](t, s, third))

	floats := must(cuda.PinnedSlice[float32](first))(t)
	copy(floats, []float32{1, 2})
	require.NoError(t, kernel(t, "axpy").Launch(s, over(2), 2, first, first, 2))
	assert.Equal(t, []float32{3, 6}, must(cuda.PinnedSlice[float32](first))(t))
	for _, m := range []*cuda.Memory{first, second, third, a, b} {
		m.Free()
	}
}

func TestBadRangesAndTypes(t *testing.T) {
	_, s := start(t)
	m := buffer(t, s, int32(1), 2).Memory
	for i, err := range []error{
		s.Memset(m.At(-1), 0, 1), s.Memset(m.At(0), 0, -1), s.Memset(m.At(1), 0, math.MaxInt), s.Memset(m.At(math.MaxInt), 0, 1),
		cuda.Upload(s, m.At(5), []int32{1}), cuda.Download(s, make([]int64, 2), m.At(0)), s.Copy(m.At(0), m.At(6), 4),
	} {
		assert.ErrorIs(t, err, cuda.ErrIndex, "case %d", i)
	}
	assert.ErrorIs(t, s.Copy(m.At(0), m.At(2), 4), cuda.ErrValue)
	assert.ErrorIs(t, cuda.Download(s, make([]*int, 1), m.At(0)), cuda.ErrDType)
	assert.ErrorIs(t, cuda.Upload(s, m.At(0), []struct{ s string }{}), cuda.ErrDType)
	_, err := cuda.PinnedSlice[byte](m)
	assert.ErrorIs(t, err, cuda.ErrValue)
	_, err = s.Alloc(-1)
	assert.ErrorIs(t, err, cuda.ErrValue)

	m.Free()
	_, err = m.At(0).Address()
	for _, err := range []error{err, s.Memset(m.At(0), 0, 0), cuda.Upload(s, m.At(0), []int32{1}), cuda.Download(s, []int32{1}, m.At(0))} {
		assert.ErrorIs(t, err, cuda.ErrFreed)
	}
}

func TestPoolLimits(t *testing.T) {
	d, s := start(t)
	pool := usePool(t, d)
	require.NoError(t, pool.SetLimit(10*mib))
	must(s.Alloc(6 * mib))(t).Free()
	must(s.Alloc(8 * mib))(t).Free() // Cached bytes do not fill the limit.

	require.NoError(t, pool.SetLimit(100*mib))
	must(s.Alloc(60 * mib))(t).Free()
	small := must(s.Alloc(mib))(t)
	must(s.Alloc(70 * mib))(t).Free() // The small array pins no large block.
	must(s.Alloc(99 * mib))(t).Free() // Rounding up does not count where it would not fit.
	must(s.Alloc(99 * mib))(t).Free()
	assert.Equal(t, cuda.PoolStats{InUse: mib, Cached: 99 * mib, Peak: 100 * mib, Limit: 100 * mib, Hits: 1, Misses: 6}, pool.Stats())

	_, err := s.Alloc(100 * mib)
	var oom *cuda.OutOfMemoryError
	require.ErrorAs(t, err, &oom)
	assert.ErrorIs(t, err, cuda.ErrOutOfMemory)
	assert.Equal(t, []int{100 * mib, mib, 100 * mib}, []int{oom.Requested, oom.InUse, oom.Limit})
	small.Free()
	pool.FreeAllBlocks()
	assert.Zero(t, pool.Stats().InUse+pool.Stats().Cached)
}

func TestMoreThanTheDeviceHas(t *testing.T) {
	d, s := start(t)
	pool := usePool(t, d)
	for _, size := range []int{2 * d.Properties().TotalMemory, math.MaxInt} {
		_, err := s.Alloc(size)
		assert.ErrorIs(t, err, cuda.ErrOutOfMemory)
	}
	assert.Zero(t, pool.Stats().Collections, "the refusal is prompt")
	kept := buffer(t, s, int32(4)).Memory
	_, err := s.Alloc(d.Properties().TotalMemory) // This one is the driver's to refuse.
	assert.ErrorIs(t, err, cuda.ErrOutOfMemory)
	assert.Equal(t, []int32{5}, read[int32](t, s, buffer(t, s, int32(5)).Memory))
	assert.Equal(t, []int32{4}, read[int32](t, s, kept))
}

type allocatorFunc func(*cuda.Stream, int) (*cuda.Memory, error)

func (f allocatorFunc) Alloc(s *cuda.Stream, size int) (*cuda.Memory, error) { return f(s, size) }

func TestAllocators(t *testing.T) {
	d, s := start(t)
	t.Cleanup(func() { require.NoError(t, errors.Join(d.SetAllocator(nil), d.SetPinnedAllocator(nil))) })
	assert.Same(t, d.MemoryPool(), d.Allocator())
	assert.Same(t, d.PinnedPool(), d.PinnedAllocator())

	for _, options := range []cuda.PoolOptions{{}, {Plain: true}, {Pinned: true}, {Pinned: true, Plain: true}} {
		pool := owned(d.NewMemoryPool(options))(t)
		require.NoError(t, d.SetAllocator(pool))
		require.NoError(t, d.SetPinnedAllocator(pool))
		assert.Same(t, pool, d.Allocator())
		assert.Same(t, pool, d.PinnedAllocator())
		m := buffer(t, s, int32(6)).Memory
		assert.Equal(t, options.Pinned, m.IsPinned())
		assert.Equal(t, []int32{6}, read[int32](t, s, m))
		m.Free()
		assert.Equal(t, options.Plain, pool.Stats().Cached == 0)
		pinned, err := s.AllocPinned(4)
		assert.Equal(t, options.Pinned, err == nil)
		pinned.Free()
	}

	for flaw, f := range map[string]allocatorFunc{
		"no memory":      func(*cuda.Stream, int) (*cuda.Memory, error) { return nil, nil },
		"too small":      func(s *cuda.Stream, size int) (*cuda.Memory, error) { return d.MemoryPool().Alloc(s, size-1) },
		"another stream": func(_ *cuda.Stream, size int) (*cuda.Memory, error) { return d.MemoryPool().Alloc(nil, size) },
	} {
		require.NoError(t, d.SetAllocator(f))
		_, err := s.Alloc(8)
		assert.ErrorContains(t, err, flaw)
	}
}

func TestForeignMemoryKeepsItsOwnerAlive(t *testing.T) {
	_, s := start(t)
	backing := buffer(t, s, int32(1), 2, 3)
	backing.Offset, backing.Shape = 1, []int{2}
	address := must(must(cuda.Pointer(backing))(t).Address())(t)
	assert.Equal(t, must(backing.Memory.At(0).Address())(t)+4, address)

	owner, releases, passed := new([64]byte), 0, make(chan bool, 1)
	alive := weak.Make(owner)
	m := must(s.WrapMemory(cuda.ForeignMemory{Address: address, Size: 8, Owner: owner, Release: func() {
		releases++
		assert.Len(t, passed, 1, "released under queued work")
	}}))(t)
	runtime.GC()
	assert.NotNil(t, alive.Value())
	delay(t, s)
	require.NoError(t, s.Callback(func(error) { passed <- true }))
	require.NoError(t, s.Memset(m.At(4), 0, 4))
	m.Free()
	m.Free()
	runtime.GC()
	assert.Nil(t, alive.Value())
	assert.Equal(t, 1, releases)
	assert.Equal(t, []int32{1, 2, 0}, read[int32](t, s, backing.Memory))
	runtime.KeepAlive(m)
}

func BenchmarkPoolAllocFree(b *testing.B) {
	s := must(cuda.DefaultStream())(b)
	b.ReportAllocs()
	for b.Loop() {
		m, err := s.Alloc(4096)
		if err != nil {
			b.Fatal(err)
		}
		m.Free()
	}
}

func BenchmarkTransfer(b *testing.B) {
	s := must(cuda.DefaultStream())(b)
	for name, size := range map[string]int{"4B": 4, "4MiB": 4 * mib, "512MiB": 512 * mib} {
		for direction, move := range map[string]func(cuda.MemoryPointer, []byte) error{
			"Upload": func(p cuda.MemoryPointer, data []byte) error {
				return errors.Join(cuda.Upload(s, p, data), s.Synchronize())
			},
			"Download": func(p cuda.MemoryPointer, data []byte) error { return cuda.Download(s, data, p) },
		} {
			b.Run(direction+"/"+name, func(b *testing.B) {
				m, data := must(s.Alloc(size))(b), bytes.Repeat([]byte{1}, size)
				defer m.Free()
				require.NoError(b, move(m.At(0), data))
				b.SetBytes(int64(size))
				for b.Loop() {
					if err := move(m.At(0), data); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
