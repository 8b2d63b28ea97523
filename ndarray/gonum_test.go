package ndarray_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	nd "github.com/gonda/gonda/ndarray"
)

func TestGonumValuesSurviveARoundTrip(t *testing.T) {
	s := nd.NewScope()
	defer s.Free()
	data := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	dense := mat.NewDense(3, 3, data)
	for _, m := range []mat.Matrix{
		dense, dense.T(), dense.Slice(1, 3, 1, 3), dense.Slice(0, 2, 0, 3), dense.Slice(0, 3, 0, 2).T(), dense.ColView(1), dense.ColView(1).T(),
		mat.NewTriDense(3, mat.Lower, data), mat.NewTriDense(3, mat.Upper, data).T(), mat.NewSymDense(3, data),
		mat.NewBandDense(3, 3, 1, 1, data), mat.NewDiagDense(2, data[:2]), &mat.Dense{},
	} {
		back, err := nd.ToDense(s.Own(nd.FromMatrix(m)))
		require.NoError(t, err, "%T", m)
		assert.True(t, mat.Equal(m, back), "%T", m)
	}
	for _, v := range []mat.Vector{dense.RowView(1), dense.ColView(1), mat.NewVecDense(9, data).SliceVec(2, 4), &mat.VecDense{}} {
		back, err := nd.ToVecDense(s.Own(nd.FromVector(v)))
		require.NoError(t, err)
		assert.True(t, mat.Equal(v, back))
	}
	complexes := mat.NewCDense(2, 3, []complex128{1i, 2, 3 - 1i, 4, 5i, 6})
	for _, m := range []mat.CMatrix{complexes, complexes.H(), complexes.Slice(0, 2, 1, 3), &mat.CDense{}} {
		back, err := nd.ToCDense(s.Own(nd.FromCMatrix(m)))
		require.NoError(t, err)
		assert.True(t, mat.CEqual(m, back))
	}
}

func TestGonumConversionsRefuseWhatDoesNotFit(t *testing.T) {
	for _, m := range []mat.Matrix{nil, (*mat.Dense)(nil), mat.Transpose{}} {
		_, err := nd.FromMatrix(m)
		assert.ErrorIs(t, err, nd.ErrValue)
	}
	_, err := nd.FromVector(nil)
	assert.ErrorIs(t, err, nd.ErrValue)
	_, err = nd.FromCMatrix(nil)
	assert.ErrorIs(t, err, nd.ErrValue)
	_, err = nd.ToDense(nil)
	assert.ErrorIs(t, err, nd.ErrValue)
	_, err = nd.ToVecDense(nd.Ones(nd.Float64, 2, 1))
	assert.ErrorIs(t, err, nd.ErrShape)
	_, err = nd.ToDense(nd.Ones(nd.Complex64, 2, 1))
	assert.ErrorIs(t, err, nd.ErrDType)
}
