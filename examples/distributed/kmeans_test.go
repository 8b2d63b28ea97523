package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

func TestShardsCoverTheFile(t *testing.T) {
	s, path := nd.NewScope(), filepath.Join(t.TempDir(), "points.npy")
	defer s.Free()
	const rows, dims = 5000, 1000 // three batches
	points := s.Eval(nd.Arange(nd.Float64, rows*dims).Reshape(rows, dims))
	require.NoError(t, npy.Save(path, points))
	for rank, want := range []nd.Span{nd.To(1666), nd.Range(1666, 3333), nd.From(3333)} {
		shard, firstRows, err := loadShard(t.Context(), s, path, rank, 3)
		require.NoError(t, err)
		var sameShard, sameFirst bool
		s.Run(shard.Equal(points.Slice(want)).All().Into(&sameShard), firstRows.Equal(points.Slice(nd.To(*k))).All().Into(&sameFirst))
		require.NoError(t, s.Err())
		assert.True(t, sameShard && sameFirst, "rank %d", rank)
	}
}
