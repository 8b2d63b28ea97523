package nccl

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/child"
	nd "github.com/gonda/gonda/ndarray"
)

func errOf[T any](_ T, err error) error { return err }

func TestTheCPUIsUnsupported(t *testing.T) {
	if !child.Isolated(t, "GONDA_DEVICE=cpu", "RANK=1", "WORLD_SIZE=2", "LOCAL_RANK=1") {
		return
	}
	ctx, path := patient(t), filepath.Join(t.TempDir(), "id")
	for _, err := range []error{errOf(NewID()), errOf(Join(ctx, nil, ID{1}, 0, 1)), errOf(Local(ctx)), errOf(Start(ctx, path))} {
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
}

func TestBadJoins(t *testing.T) {
	ctx, d := patient(t), must(fakeDevices())[0]
	for i, err := range []error{
		errOf(Join(ctx, d, ID{}, 0, 1)), errOf(Join(ctx, d, ID{1}, 1, 1)), errOf(Join(ctx, d, ID{1}, 0, 0)),
		errOf(Join(ctx, d, ID{1}, 0, 1<<32+1)), errOf(Join(ctx, new(cuda.Device), ID{1}, 0, 1)),
		errOf(Local(ctx, d, d)), errOf(JoinFile(ctx, d, "", 0, 1)), errOf(JoinFile(ctx, d, t.TempDir(), 0, 1)),
	} {
		assert.ErrorIs(t, err, nd.ErrValue, "case %d", i)
	}
	assert.ErrorContains(t, errOf(Join(ctx, d, ID{2}, 0, 1)), "connection refused")
}

func TestJoiningEndsWithItsContext(t *testing.T) {
	d, path := must(fakeDevices())[0], filepath.Join(t.TempDir(), "id")
	for rank := range 2 {
		assert.ErrorIs(t, errOf(JoinFile(soon(t, 30*time.Millisecond), d, path, rank, 2)), context.DeadlineExceeded)
		assert.NoFileExists(t, path)
	}
}

func TestAnOldIDFileIsReplaced(t *testing.T) {
	ctx, devices, path := patient(t), must(fakeDevices()), filepath.Join(t.TempDir(), "id")
	old := must(newID(devices[0]))
	require.NoError(t, os.WriteFile(path, append([]byte(idFileHeader), old[:]...), 0o600))
	comms := make(Comms, 2)
	var early errgroup.Group
	early.Go(func() (err error) {
		comms[1], err = JoinFile(ctx, devices[1], path, 1, 2)
		return err
	})
	eventually(t, func() bool { return worldOf(old).joined.Load() == 1 })
	comms[0] = must(JoinFile(ctx, devices[0], path, 0, 2))
	require.NoError(t, early.Wait())
	assert.NoFileExists(t, path)
	var got float64
	require.NoError(t, Run(ctx, comms[0].Send(on(comms[0], 7), 1), comms[1].Recv(0, nd.Float64, 1).Into(&got)))
	assert.Equal(t, 7.0, got)
	assert.NoError(t, comms.Close(ctx))
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	for _, size := range []int{5, len(idFileHeader) + len(ID{}), 1000} {
		require.NoError(t, os.WriteFile(path, make([]byte, size), 0o600))
		for rank := range 2 {
			assert.ErrorContains(t, errOf(JoinFile(patient(t), must(fakeDevices())[0], path, rank, 2)), "is not an ID file")
		}
		assert.Len(t, must(os.ReadFile(path)), size)
	}
}

func TestLaunched(t *testing.T) {
	const slurm = "SLURM_PROCID=5 SLURM_NTASKS=8 SLURM_LOCALID=1 "
	for settings, want := range map[string]any{
		"":    ErrNoLauncher.Error(),
		slurm: Place{5, 8, 1},
		slurm + "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=2": Place{3, 4, 2},
		slurm + "RANK=1 WORLD_SIZE=2":       Place{1, 2, 0},
		"RANK=0":                            `WORLD_SIZE is ""`,
		"RANK=2 WORLD_SIZE=2":               "RANK is 2, but WORLD_SIZE is only 2",
		"RANK=0 WORLD_SIZE=2 LOCAL_RANK=-1": `LOCAL_RANK is "-1"`,
	} {
		for _, names := range launchers {
			for _, name := range names {
				t.Setenv(name, "")
			}
		}
		for setting := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		got, err := Launched()
		if message, fails := want.(string); fails {
			assert.ErrorContains(t, err, message)
		} else if assert.NoError(t, err) {
			assert.Equal(t, want, got)
		}
	}
}
