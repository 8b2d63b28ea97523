package npy

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/layout"
)

// Whatever header is accepted describes an array, and means the same once it is written again.
func FuzzHeader(f *testing.F) {
	for _, text := range []string{
		"{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }",
		`{"shape":(),"fortran_order":True,"descr":">c16"}`,
		"{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (0L,)}",
	} {
		f.Add(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(text)), 0}, text...))
		f.Add(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 3, 0, byte(len(text)), 0, 0, 0}, text...))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		r := bytes.NewReader(file)
		h, length, err := readHeader(r)
		if err != nil {
			return
		}
		require.Equal(t, len(file)-r.Len(), length)
		require.True(t, h.DType.Valid())
		require.NoError(t, layout.Check(h.Shape))
		again, length, err := readHeader(bytes.NewReader(h.encode(h.length())))
		require.NoError(t, err)
		require.Equal(t, Header{DType: h.DType, Shape: h.Shape}, again)
		require.Zero(t, length%headerAlignment)
	})
}
