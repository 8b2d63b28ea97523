package dtype

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/errs"
)

func TestPromotionFollowsNumPy(t *testing.T) {
	for _, row := range []string{
		"bool int8 int8", "int8 uint8 int16", "int16 uint32 int64", "int8 uint64 float64", "uint8 uint32 uint32",
		"uint8 float16 float16", "int16 float16 float32", "int32 float32 float64", "int16 complex64 complex64",
		"uint32 complex64 complex128", "float64 complex64 complex128", "float16 complex64 complex64",
	} {
		names := strings.Fields(row)
		assert.Equal(t, names[2], Promote(Named(names[0]), Named(names[1])).String(), row)
		assert.Equal(t, names[2], Promote(Named(names[1]), Named(names[0])).String(), row)
	}
	assert.Equal(t, Uint8, PromoteWeak(Uint8, Signed))
	assert.Equal(t, Int64, PromoteWeak(Bool, Unsigned))
	assert.Equal(t, Float64, PromoteWeak(Int8, Float))
	assert.Equal(t, Complex64, PromoteWeak(Float16, Complex))
}

func TestScalarsConvertOrAreRefused(t *testing.T) {
	for _, c := range []struct {
		value any
		to    DType
		bits  uint64
		err   error
	}{
		{-128, Int8, 0x80, nil},
		{128, Int8, 0, errs.Value},
		{-1, Uint64, 0, errs.Value},
		{uint64(1 << 63), Uint64, 1 << 63, nil},
		{uint64(1 << 63), Int64, 0, errs.Value},
		{math.MinInt64, Int64, 1 << 63, nil},
		{-2.9, Int16, 0xfffe, nil},
		{-0.5, Uint8, 0, nil},
		{math.NaN(), Int32, 0, errs.Value},
		{math.NaN(), Bool, 1, nil},
		{time.Duration(3), Float32, 0x40400000, nil},
		{1 + 0x1p-11, Float16, 0x3c00, nil},
		{1 + 0x1p-11 + 0x1p-30, Float16, 0x3c01, nil}, // rounding through float32 would lose the last term
		{1e300, Float16, 0x7c00, nil},
		{1i, Float64, 0, errs.DType},
	} {
		s, ok := ScalarOf(c.value)
		require.True(t, ok)
		bits, err := s.As(c.to)
		require.ErrorIs(t, err, c.err, "%v as %v", c.value, c.to)
		assert.Equal(t, c.bits, binary.LittleEndian.Uint64(bits[:]), "%v as %v", c.value, c.to)
	}
	for _, other := range []any{nil, "1", []int{1}} {
		_, ok := ScalarOf(other)
		assert.False(t, ok)
	}
}
