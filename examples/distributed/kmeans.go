package main

import (
	"context"
	"errors"
	"fmt"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/nccl"
	"github.com/gonda/gonda/ndarray/npy"
)

const maxSteps = 500

// loadShard reads one rank's run of rows, and the file's first k rows to start from.
// The file passes through in batches, so it need not fit on the device.
func loadShard(ctx context.Context, s *nd.Scope, path string, rank, size int) (shard, firstRows *nd.Array, err error) {
	header, err := npy.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if len(header.Shape) != 2 || *k < 1 || header.Shape[0] < max(*k, size) {
		return nil, nil, fmt.Errorf("%s has shape %v, which is not rows for %d clusters and %d ranks", path, header.Shape, *k, size)
	}
	rows, dims := header.Shape[0], header.Shape[1]
	from, to := rank*rows/size, (rank+1)*rows/size
	shard, firstRows = s.Own(nd.Empty(nd.Float64, to-from, dims)), s.Own(nd.Empty(nd.Float64, *k, dims))
	seen := 0
	for batch, err := range npy.Batches(ctx, path) {
		if err != nil {
			return nil, nil, err
		}
		end := seen + batch.Shape()[0]
		for part, start := range map[*nd.Array]int{shard: from, firstRows: 0} {
			if s.Err() != nil {
				return nil, nil, s.Err()
			}
			if low, high := max(seen, start), min(end, start+part.Shape()[0]); low < high {
				s.Assign(part.Slice(nd.Range(low-start, high-start)), batch.Slice(nd.Range(low-seen, high-seen)))
			}
		}
		if seen = end; seen >= max(to, *k) {
			break
		}
	}
	return shard, firstRows, s.Err()
}

// cluster runs Lloyd's algorithm on this rank's rows of a file or, with a nil comm, on all of them.
func cluster(ctx context.Context, s *nd.Scope, comm *nccl.Comm, path string) (centroids, labels *nd.Array, err error) {
	rank, size := 0, 1
	if comm != nil {
		rank, size = comm.Rank(), comm.Size()
	}
	x, centroids, err := loadShard(ctx, s, path, rank, size)
	if err != nil {
		return nil, nil, err
	}
	labels = s.Eval(nd.Full(nd.Int64, -1, x.Shape()[0]))
	sums, sizes := s.Own(nd.Empty(nd.Float64, centroids.Shape()...)), s.Own(nd.Empty(nd.Int64, *k))

	for step := 1; step <= maxSteps; step++ {
		previous := labels
		labels = s.Eval(x.Slice(nd.All, nd.NewAxis).Sub(centroids).Square().Sum(2).ArgMin(1))
		changed := true
		s.Run(labels.NotEqual(previous).Any().Into(&changed))
		previous.Free()
		s.Assign(sums, nd.Zeros(nd.Float64, centroids.Shape()...).PlusAt(x, labels))
		s.Assign(sizes, labels.Bincount(nd.FixedLength(*k)))
		if s.Err() != nil {
			return nil, nil, s.Err()
		}

		// This is all that several ranks add to the algorithm.
		if comm != nil {
			err := nccl.Run(ctx,
				comm.AllReduce(sums, nccl.Sum).Into(sums),
				comm.AllReduce(sizes, nccl.Sum).Into(sizes),
				comm.AllReduce(changed, nccl.Max).Into(&changed))
			if err != nil {
				return nil, nil, err
			}
		}

		column := sizes.Reshape(*k, 1)
		s.Assign(centroids, column.Greater(0).Where(sums.Div(column), centroids)) // an empty cluster stays put
		if !changed {
			fmt.Printf("rank %d of %d: %d rows in %d steps\n", rank, size, labels.Size(), step)
			return centroids, labels, s.Err()
		}
	}
	return nil, nil, errors.New("k-means did not converge")
}
