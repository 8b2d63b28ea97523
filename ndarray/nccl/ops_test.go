package nccl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	nd "github.com/gonda/gonda/ndarray"
)

// A trial is one rank's part in checks that are the same for the fake and for NCCL. It gathers ops
// into few groups, as each group is slow where ranks share a card.
type trial struct {
	*Comm
	t      *testing.T
	scope  nd.Scope
	ops    []Op
	checks []func()
}

func put[T nd.Element](r *trial, data []T, shape ...int) *nd.Array {
	return r.scope.Own(nd.FromSliceOn(r.Device().Stream(), data, shape...))
}

// expect adds an op whose result must print as want does, so that NaNs compare.
func expect[T nd.Element](r *trial, o Op, want []T) {
	var got []T
	r.ops = append(r.ops, o.Into(&got))
	r.checks = append(r.checks, func() {
		assert.Equal(r.t, fmt.Sprint(want), fmt.Sprint(got), "rank %d: %s by %d of %T", r.rank, patternNames[o.pattern], o.reduction, want)
	})
}

func (r *trial) flush(ctx context.Context) {
	if assert.NoError(r.t, Run(ctx, r.ops...)) {
		for _, check := range r.checks {
			check()
		}
	}
	r.ops, r.checks = nil, nil
}

// everyPattern adds each op on six seeded elements a rank.
func everyPattern[T nd.Element](r *trial, draw func(*rand.Rand) T, folds map[Reduction]func(a, b T) T) {
	const n = 6
	random, all := rand.New(rand.NewPCG(1, 2)), make([]T, n*r.size)
	for i := range all {
		all[i] = draw(random)
	}
	of := func(rank int) []T { return all[rank*n:][:n] }
	x, root, previous := put(r, of(r.rank)), r.size-1, (r.rank+r.size-1)%r.size
	expect(r, r.Broadcast(x, root), of(root))
	expect(r, r.AllGather(x), all)
	expect(r, r.Recv(previous, x.DType(), n), of(previous))
	r.ops = append(r.ops, r.Send(x, (r.rank+1)%r.size))
	for reduction := Sum; reduction <= Min && folds[reduction] != nil; reduction++ {
		want := slices.Clone(of(0))
		for i, value := range all[n:] {
			want[i%n] = folds[reduction](want[i%n], value)
		}
		expect(r, r.AllReduce(x, reduction), want)
		if reduction != Sum {
			continue
		}
		expect(r, r.ReduceScatter(x, Sum), want[r.rank*n/r.size:][:n/r.size])
		if r.rank != root {
			want = nil
		}
		expect(r, r.Reduce(x, Sum, root), want)
	}
}

func arithmetic[T number]() map[Reduction]func(a, b T) T {
	return map[Reduction]func(a, b T) T{
		Sum: func(a, b T) T { return a + b }, Prod: func(a, b T) T { return a * b },
		Max: func(a, b T) T { return max(a, b) }, Min: func(a, b T) T { return min(a, b) },
	}
}

// anyBits draws integers that overflow, and small draws floats whose arithmetic is exact.
func anyBits[T number](random *rand.Rand) T { return T(random.Uint64()) }
func small[T number](random *rand.Rand) T   { return T(random.IntN(12)) - 5.0 }

func (r *trial) everyDType(ctx context.Context) {
	everyPattern(r, anyBits[int8], arithmetic[int8]())
	everyPattern(r, anyBits[uint8], arithmetic[uint8]())
	everyPattern(r, anyBits[int16], arithmetic[int16]())
	everyPattern(r, anyBits[uint16], arithmetic[uint16]())
	r.flush(ctx)
	everyPattern(r, anyBits[int32], arithmetic[int32]())
	everyPattern(r, anyBits[uint32], arithmetic[uint32]())
	everyPattern(r, anyBits[int64], arithmetic[int64]())
	everyPattern(r, anyBits[uint64], arithmetic[uint64]())
	or, and := func(a, b bool) bool { return a || b }, func(a, b bool) bool { return a && b }
	everyPattern(r, func(random *rand.Rand) bool { return random.IntN(2) == 0 },
		map[Reduction]func(a, b bool) bool{Sum: or, Prod: and, Max: or, Min: and})
	r.flush(ctx)
	everyPattern(r, small[float32], arithmetic[float32]())
	everyPattern(r, small[float64], arithmetic[float64]())
	halves := map[Reduction]func(a, b float16.Float16) float16.Float16{}
	for reduction, f := range arithmetic[float32]() {
		halves[reduction] = func(a, b float16.Float16) float16.Float16 { return float16.Fromfloat32(f(a.Float32(), b.Float32())) }
	}
	everyPattern(r, func(random *rand.Rand) float16.Float16 { return float16.Fromfloat32(small[float32](random)) }, halves)
	everyPattern(r, func(random *rand.Rand) complex64 { return complex(small[float32](random), small[float32](random)) },
		map[Reduction]func(a, b complex64) complex64{Sum: func(a, b complex64) complex64 { return a + b }})
	everyPattern(r, func(random *rand.Rand) complex128 { return complex(small[float64](random), small[float64](random)) },
		map[Reduction]func(a, b complex128) complex128{Sum: func(a, b complex128) complex128 { return a + b }})
	r.flush(ctx)
}

func (r *trial) edges(ctx context.Context) {
	nan, inf, n := math.NaN(), math.Inf(1), float64(r.size)
	odd := []float64{1, 1, inf, -inf, float64(r.rank)}
	odd[min(r.rank, 1)] = nan
	expect(r, r.AllReduce(put(r, odd), Max), []float64{nan, nan, inf, -inf, n - 1})
	expect(r, r.AllReduce(put(r, odd), Min), []float64{nan, nan, inf, -inf, 0})
	expect(r, r.AllReduce(put(r, []float64{float64(r.rank)}), Mean), []float64{(n - 1) / 2})
	expect(r, r.AllReduce(0.5, Max), []float64{0.5})
	expect(r, r.AllGather(r.rank), []int64{0, 1, 2}[:r.size])
	expect(r, r.AllGather(nd.Zeros(nd.Int8, 0, 3)), []int8{})
	expect(r, r.Broadcast(put(r, []int8{1, 2, 3}).Slice(nd.From(1)), 0), []int8{2, 3})
	r.flush(ctx)
}

// layouts runs ops by themselves, between views and new arrays.
func (r *trial) layouts(ctx context.Context) {
	n := float64(r.size)
	x := put(r, []float64{1, 2, 3, 4, 5, 6}, 2, 3)
	assert.NoError(r.t, Run(ctx, r.AllReduce(x.Slice(nd.All, 0), Sum).Into(x.Slice(nd.All, 2).Flip())))
	gathered := r.scope.Own(r.AllGather(x.T()).Eval(ctx))
	assert.Equal(r.t, []int{3 * r.size, 2}, gathered.Shape())
	part := r.scope.Own(r.ReduceScatter(gathered, Max).Eval(ctx))
	assert.Equal(r.t, []int{3, 2}, part.Shape())
	var got []float64
	r.scope.Run(part.Into(&got))
	assert.Equal(r.t, []float64{1, 4, 2, 5, 4 * n, n}, got)

	// This is past the sizes that NCCL sends in one piece.
	const large = 1 << 20
	ramp, want := make([]int32, large), make([]int32, large)
	for i := range ramp {
		ramp[i], want[i] = int32(i), int32(i*r.size)
	}
	y := put(r, ramp)
	assert.NoError(r.t, Run(ctx, r.AllReduce(y, Sum).Into(y)))
	r.scope.Run(y.Into(ramp))
	assert.True(r.t, slices.Equal(want, ramp))

	switch r.rank {
	case 0:
		assert.NoError(r.t, Run(ctx, r.Send(x.Slice(1), 1)))
	case 1:
		assert.NoError(r.t, Run(ctx, r.Recv(0, nd.Float64, 3).Into(x.Slice(0))))
		r.scope.Run(x.Into(&got))
		assert.Equal(r.t, []float64{4, 5, n, 4, 5, n}, got)
	}
}

func tryEverything(ctx context.Context, t *testing.T, c *Comm) {
	r := &trial{Comm: c, t: t}
	defer r.scope.Free()
	r.everyDType(ctx)
	r.edges(ctx)
	r.layouts(ctx)
	assert.NoError(t, r.scope.Err())
}

func TestEveryOp(t *testing.T) {
	for size := 2; size <= fakeRanks; size++ {
		var ranks sync.WaitGroup
		for _, c := range fakeComms(t, size) {
			ranks.Go(func() { tryEverything(patient(t), t, c) })
		}
		ranks.Wait()
	}
}

func on(c *Comm, values ...float64) *nd.Array {
	return must(nd.FromSliceOn(c.Device().Stream(), values))
}

func read(x any) []float64 { return must(nd.ToSlice[float64](x)) }

func TestOneGoroutineRunsAllTheRanks(t *testing.T) {
	comms, ctx := fakeComms(t, 3), patient(t)
	first := on(comms[0], 1, 2)
	var arrays []*nd.Array
	var ops []Op
	for _, c := range slices.Backward(comms) {
		x := must(first.CopyTo(c.Device().Stream()))
		arrays, ops = append(arrays, x), append(ops, c.AllReduce(x, Sum).Into(x))
	}
	for range 3 {
		require.NoError(t, Run(ctx, ops...))
	}
	for _, x := range arrays {
		assert.Equal(t, []float64{27, 54}, read(x))
	}
}

func TestBadOpsLeaveTheCommUsable(t *testing.T) {
	comms, ctx := fakeComms(t, 2), patient(t)
	c, x, freed := comms[0], on(comms[0], 1, 2, 3), on(comms[0], 1)
	freed.Free()
	stale := x.Add(1)
	require.NoError(t, x.Assign(on(c, 1, 2, 3)))
	badIndex := must(x.Slice(must(nd.FromSliceOn(c.Device().Stream(), []int{7}))).Eval())
	for i, test := range []struct {
		op   Op
		want error
	}{
		{Op{}, nd.ErrValue},
		{(*Comm)(nil).AllGather(x), nd.ErrValue},
		{new(Comm).AllGather(x), nd.ErrValue},
		{c.AllGather(nil), nd.ErrValue},
		{c.AllGather(x.Reshape(2)), nd.ErrShape},
		{c.AllGather(freed), nd.ErrFreed},
		{c.AllGather(stale), nd.ErrStale},
		{c.AllGather(badIndex), nd.ErrIndex},
		{c.Send(x, 2), nd.ErrValue},
		{c.Broadcast(x, -1), nd.ErrValue},
		{c.Recv(1, nd.Int8, -1), nd.ErrShape},
		{c.AllReduce(x, 5), nd.ErrValue},
		{c.AllReduce(1, Mean), nd.ErrDType},
		{c.AllReduce(1i, Max), nd.ErrDType},
		{c.ReduceScatter(x, Sum), nd.ErrShape},
		{c.ReduceScatter(1, Sum), nd.ErrShape},
	} {
		result, err := test.op.Eval(ctx)
		assert.ErrorIs(t, err, test.want, "case %d", i)
		assert.Nil(t, result)
	}
	assert.ErrorContains(t, Run(ctx, c.AllGather(x)), "AllGather: the result has no destination")
	assert.ErrorContains(t, Run(ctx, comms[1].Send(x, 0)), "but rank 1 is on")
	assert.ErrorIs(t, Run(soon(t, 0), c.Send(x, 1)), context.DeadlineExceeded)
	assert.ErrorIs(t, Run(nil, c.Send(x, 1)), nd.ErrValue) //nolint:staticcheck // the bad input
	assert.NoError(t, Run(ctx))

	var got []float64
	assert.ErrorIs(t, Run(ctx, c.Send(x, 1), comms[1].Recv(0, nd.Float64, 3).Into(make([]float64, 2))), nd.ErrShape)
	require.NoError(t, Run(ctx, c.Send(x, 1), comms[1].Recv(0, nd.Float64, 3).Into(&got)))
	assert.Equal(t, []float64{1, 2, 3}, got)
}
