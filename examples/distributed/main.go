// Distributed clusters the rows of an .npy file by k-means, with a share of the rows on each rank.
//
// Under a launcher it is one rank, and needs -in and -out. By itself it starts two ranks on one card,
// and checks their result against that of one process.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/nccl"
	"github.com/gonda/gonda/ndarray/npy"
)

var (
	in      = flag.String("in", "", "an .npy file with a point in each row (default: made-up points)")
	out     = flag.String("out", "", "under a launcher, a folder that all ranks share, for the NCCL ID and the results")
	k       = flag.Int("k", 8, "the number of clusters")
	timeout = flag.Duration("timeout", time.Minute, "when to give up")
)

const ownRanks = 2

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	s := nd.NewScope()
	defer s.Free()

	_, err := nccl.Launched()
	if errors.Is(err, nccl.ErrNoLauncher) {
		return demonstrate(ctx, s)
	}
	if err != nil {
		return err
	}
	if *in == "" || *out == "" {
		return errors.New("under a launcher, -in and -out are needed")
	}
	if err := os.MkdirAll(*out, 0o777); err != nil {
		return err
	}
	comm, err := nccl.Start(ctx, filepath.Join(*out, "nccl-id"))
	if errors.Is(err, errors.ErrUnsupported) {
		return demonstrate(ctx, s)
	}
	if err != nil {
		return err
	}
	return errors.Join(beRank(ctx, s, comm), comm.Close(ctx))
}

func centroidsFile(folder string) string { return filepath.Join(folder, "centroids.npy") }

func labelsFile(folder string, rank int) string {
	return filepath.Join(folder, fmt.Sprintf("labels-%d.npy", rank))
}

func beRank(ctx context.Context, s *nd.Scope, comm *nccl.Comm) error {
	centroids, labels, err := cluster(ctx, s, comm, *in)
	if err == nil && comm.Rank() == 0 {
		err = npy.Save(centroidsFile(*out), centroids)
	}
	if err != nil {
		return err
	}
	return npy.Save(labelsFile(*out, comm.Rank()), labels)
}

// demonstrate clusters in one process and then, on a GPU, in several.
func demonstrate(ctx context.Context, s *nd.Scope) error {
	device, err := cuda.DefaultDevice()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "distributed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if *in == "" {
		*in = filepath.Join(folder, "points.npy")
		if err := npy.Save(*in, s.Own(blobs())); err != nil {
			return err
		}
	}
	centroids, labels, err := cluster(ctx, s, nil, *in)
	if err != nil {
		return err
	}
	if !device.IsGPU() {
		fmt.Println("NCCL is unsupported without an NVIDIA GPU, so only the one-process form ran")
		return nil
	}

	if err := launch(ctx, folder); err != nil {
		return err
	}
	var shards []any
	for rank := range ownRanks {
		shards = append(shards, s.Own(npy.Load(labelsFile(folder, rank))))
	}
	var sameLabels, sameCentroids bool
	s.Run(nd.Concatenate(0, shards...).Equal(labels).All().Into(&sameLabels),
		s.Own(npy.Load(centroidsFile(folder))).IsClose(centroids, nd.RTol(1e-9)).All().Into(&sameCentroids))
	if s.Err() != nil {
		return s.Err()
	}
	if !sameLabels || !sameCentroids {
		return errors.New("the ranks' clusters differ from those of one process")
	}
	fmt.Println("the ranks' labels and centroids agree with those of one process")
	return nil
}

// launch runs this program as ranks that share a card. NCCL allows that only if it takes them for
// different hosts, which then talk over the loopback interface.
func launch(ctx context.Context, folder string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ranks, ctx := errgroup.WithContext(ctx)
	for rank := range ownRanks {
		command := exec.CommandContext(ctx, self, "-in", *in, "-out", folder, "-k", fmt.Sprint(*k), "-timeout", timeout.String())
		command.Env = append(os.Environ(), fmt.Sprint("RANK=", rank), fmt.Sprint("WORLD_SIZE=", ownRanks), "LOCAL_RANK=0",
			fmt.Sprint("NCCL_HOSTID=rank", rank), "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1", "NCCL_DEBUG=WARN")
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		ranks.Go(func() error {
			if err := command.Run(); err != nil {
				return fmt.Errorf("rank %d: %w", rank, err)
			}
			return nil
		})
	}
	return ranks.Wait()
}

// blobs scatters points around some centres. The number of rows is odd, so the shards differ in size.
func blobs() (*nd.Array, error) {
	const rows, dims, centreCount = 50_001, 8, 8
	random := rand.New(rand.NewPCG(1, 2))
	centres, data := make([]float64, centreCount*dims), make([]float64, rows*dims)
	for i := range centres {
		centres[i] = 6 * random.Float64()
	}
	for i := range data {
		data[i] = centres[i%len(centres)] + random.NormFloat64()
	}
	return nd.FromSlice(data, rows, dims)
}
