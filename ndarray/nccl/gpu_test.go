package nccl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
	nd "github.com/gonda/gonda/ndarray"
)

const (
	idFileVariable = "GONDA_TEST_ID_FILE"
	// rankLimit is when a rank is killed. It comes after patient's deadline, so that a rank can say why.
	rankLimit = patience + 10*time.Second
	lastWords = "this rank is killed now"
)

// asRanks runs the test again as each rank of a job on one card, with all traffic on loopback, and reports
// whether this process is one of them. The victim, if it is a rank, must be killed.
func asRanks(t *testing.T, size, victim int) bool {
	if child.Role() != "" {
		return true
	}
	if !must(cuda.DefaultDevice()).IsGPU() {
		assert.ErrorIs(t, errOf(NewID()), errors.ErrUnsupported)
		return false
	}
	t.Parallel()
	ctx, idFile := soon(t, rankLimit), filepath.Join(t.TempDir(), "id")
	var ranks sync.WaitGroup
	for rank := range size {
		command := child.Command(ctx, t, "rank", fmt.Sprint("RANK=", rank), fmt.Sprint("WORLD_SIZE=", size), "LOCAL_RANK=0",
			fmt.Sprint("NCCL_HOSTID=rank", rank), "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1", "NCCL_DEBUG=WARN", idFileVariable+"="+idFile)
		command.WaitDelay = time.Second
		ranks.Go(func() {
			output, err := command.CombinedOutput()
			text := strings.ReplaceAll("\n"+strings.TrimSpace(string(output)), "\n", "\n| ")
			t.Logf("rank %d ended with %v:%s", rank, err, text)
			if rank == victim {
				assert.True(t, err != nil && strings.Contains(text, lastWords), "rank %d did not get as far as its death", rank)
			} else {
				assert.NoError(t, err, "rank %d", rank)
			}
		})
	}
	ranks.Wait()
	return false
}

const nobody = -1

func start(ctx context.Context, t *testing.T) *Comm {
	c, err := Start(ctx, os.Getenv(idFileVariable))
	require.NoError(t, err)
	return c
}

func TestTwoRanks(t *testing.T) {
	if asRanks(t, 2, nobody) {
		ctx := patient(t)
		c := start(ctx, t)
		tryEverything(ctx, t, c)
		assert.NoError(t, c.Close(ctx))
	}
}

func TestAKilledRank(t *testing.T) {
	if !asRanks(t, 2, 1) {
		return
	}
	ctx := patient(t)
	c := start(ctx, t)
	x := on(c, 1, 2)
	require.NoError(t, Run(ctx, c.AllReduce(x, Sum).Into(x)))
	// The survivor has the first result, and is in the second all-reduce, by the time of the death.
	done := os.Getenv(idFileVariable) + ".done"
	if c.Rank() == 1 {
		require.NoError(t, poll(ctx, func() (bool, error) { return errOf(os.Stat(done)) == nil, nil }))
		time.Sleep(200 * time.Millisecond)
		fmt.Println(lastWords)
		require.NoError(t, must(os.FindProcess(os.Getpid())).Kill())
		<-ctx.Done()
	}
	require.NoError(t, os.WriteFile(done, nil, 0o600))
	err := Run(soon(t, 2*time.Second), c.AllReduce(x, Sum).Into(x))
	t.Log(err)
	require.ErrorIs(t, err, ErrAborted)
	assert.ErrorIs(t, Run(ctx, c.Send(x, 1)), ErrAborted)
	require.NoError(t, c.Close(ctx))
	assert.Equal(t, []float64{3, 5}, read(x.Add(1)), "the array is as it was, and the device works")
}

func TestARankThatNeverArrives(t *testing.T) {
	if !asRanks(t, 1, nobody) {
		return
	}
	// The first communicator also takes the time of starting NCCL out of the second's deadline.
	ctx := patient(t)
	comms, err := Local(ctx, nil)
	require.NoError(t, err)
	x := on(comms[0], 1, 2)
	assert.Equal(t, []float64{1, 2}, read(must(comms[0].AllGather(x).Eval(ctx))))
	require.NoError(t, comms.Close(ctx))

	assert.ErrorIs(t, errOf(Join(soon(t, time.Second), nil, must(NewID()), 0, 2)), context.DeadlineExceeded)
	assert.Equal(t, 3.0, must(nd.Item[float64](x.Sum())))
}
