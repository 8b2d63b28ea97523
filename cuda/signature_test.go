package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/nvidia"
)

// The table is read from PTX here, so NVRTC's view of the probe is checked without a GPU.
func TestTheProbeUnderNVRTC(t *testing.T) {
	cases := map[string]paramType{
		"bool": {element: Bool}, "unsigned char": {element: Uint8}, "size_t": {element: Uint64}, "const float": {element: Float32},
		"Side": {element: Int16}, "float16": {element: Float16}, "complex<double>": {element: Complex128},
		"int2": {element: Int32, vector: true}, "float3": {element: Float32, vector: true}, "Mixed": {},
		"const double* __restrict__": {element: Float64, pointer: true, constant: true, alignment: 8},
		"volatile int* const":        {element: Int32, pointer: true, alignment: 4},
		"complex<float>*":            {element: Complex64, pointer: true, alignment: 8},
		"float4*":                    {element: Float32, vector: true, pointer: true, alignment: 16},
		"const void*":                {pointer: true, constant: true},
		"Incomplete*":                {pointer: true},
		"const float**":              {pointer: true, alignment: 8},
	}
	var declared []string
	for name := range cases {
		declared = append(declared, name)
	}
	source, err := (&Source{
		Code: `#include <cupy/complex.cuh>
			#include <cupy/float16.cuh>
			#define T "a user's macro"
			enum Side : short {}; struct Mixed { float x; int y; }; struct Incomplete;
			template <int N> __global__ void templated(int) {}
			// __global__ void absent();
			extern "C" __global__ void all(` + strings.Join(declared, ", ") + `) {}`,
		Names: []string{"templated<2>"}, Options: []string{"--gpu-architecture=compute_75"},
	}).forDriver()
	require.NoError(t, err)
	names := likelyKernels(source)
	require.Equal(t, []string{"templated<2>", "absent", "all"}, names)
	image, err := nvidia.CompileFor(75, withProbes(*source, names))
	if errors.Is(err, nvidia.ErrNoNVRTC) && os.Getenv("GONDA_DEVICE") != "cuda" {
		t.Skip(err)
	}
	require.NoError(t, err)
	assert.Empty(t, image.Log)

	assert.Equal(t, []uint64{1, 'i' | 4<<8}, tableInPTX(t, image.Binary, 0))
	assert.Equal(t, []uint64{0}, tableInPTX(t, image.Binary, 1))
	for i, word := range tableInPTX(t, image.Binary, 2)[1:] {
		want := cases[declared[i]]
		want.known = true
		assert.Equal(t, want, decodeParam(word), declared[i])
	}
}

func tableInPTX(t *testing.T, ptx []byte, i int) []uint64 {
	match := regexp.MustCompile(fmt.Sprintf(`\.b8 %s\[(\d+)\](?: = \{(.*)\})?;`, probeTable(i))).FindStringSubmatch(string(ptx))
	require.NotNil(t, match, "%s", ptx)
	size, _ := strconv.Atoi(match[1])
	bytes, words := make([]byte, size), make([]uint64, size/8)
	for i, text := range strings.Split(match[2], ", ") {
		value, _ := strconv.Atoi(text)
		bytes[i] = byte(value)
	}
	_, err := binary.Decode(bytes, binary.LittleEndian, words)
	require.NoError(t, err)
	return words
}
