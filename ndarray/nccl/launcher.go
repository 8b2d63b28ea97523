package nccl

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
)

// ErrNoLauncher means that the environment gives this process no rank.
var ErrNoLauncher = errors.New("no launcher has set RANK, OMPI_COMM_WORLD_RANK or SLURM_PROCID")

// Place is a process's part in a job.
type Place struct {
	Rank, Size int
	// LocalRank counts the processes of one machine, from 0.
	LocalRank int
}

// launchers has the variables for a Place's fields. Slurm is last, since it often starts one of the others.
var launchers = [][3]string{
	{"RANK", "WORLD_SIZE", "LOCAL_RANK"},
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
	{"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
}

// Launched returns the place that a launcher has given this process in RANK, WORLD_SIZE and LOCAL_RANK,
// or else under Open MPI's or Slurm's names. An unset local rank is 0.
func Launched() (Place, error) {
	for _, names := range launchers {
		if os.Getenv(names[0]) == "" {
			continue
		}
		var p Place
		for i, field := range []*int{&p.Rank, &p.Size, &p.LocalRank} {
			text := os.Getenv(names[i])
			if text == "" && field == &p.LocalRank {
				continue
			}
			var err error
			if *field, err = strconv.Atoi(text); err != nil || *field < 0 {
				return Place{}, errs.New(errs.Value, "%s is %q, but must be a number from 0", names[i], text)
			}
		}
		if p.Rank >= p.Size {
			return Place{}, errs.New(errs.Value, "%s is %d, but %s is only %d", names[0], p.Rank, names[1], p.Size)
		}
		return p, nil
	}
	return Place{}, ErrNoLauncher
}

// Device opens the device whose ordinal is the local rank, or the only one that the process can see.
func (p Place) Device() (*cuda.Device, error) {
	if count, err := cuda.DeviceCount(); err == nil && count == 1 {
		return cuda.OpenDevice(0)
	}
	return cuda.OpenDevice(p.LocalRank)
}

// Start joins the job that a launcher has started. It is [Launched], [Place.Device] and [JoinFile], and
// makes the device the process's default.
func Start(ctx context.Context, idFile string) (*Comm, error) {
	place, err := Launched()
	if err != nil {
		return nil, err
	}
	d, err := place.Device()
	if err != nil {
		return nil, err
	}
	if err := d.SetDefault(); err != nil {
		return nil, err
	}
	return JoinFile(ctx, d, idFile, place.Rank, place.Size)
}
