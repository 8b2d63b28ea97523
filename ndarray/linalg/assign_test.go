package linalg_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/linalg"
)

func TestAFailureLeavesTheDestinationAsItWas(t *testing.T) {
	want := []float64{1, 2, 2, 1}
	x, err := ndarray.FromSlice(want, 2, 2)
	require.NoError(t, err)
	defer x.Free()
	require.Error(t, x.Assign(linalg.Cholesky(x.Add(1))))
	got, err := ndarray.ToSlice[float64](x)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
