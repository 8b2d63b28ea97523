package prelude

import (
	"encoding/binary"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/layout"
	"github.com/gonda/gonda/internal/nvidia"
)

// dialectSource has both the prelude and the headers, as a user's kernel with includes does.
func dialectSource(t *testing.T) *driver.Source {
	code, err := os.ReadFile("testdata/dialect.cu")
	require.NoError(t, err)
	return &driver.Source{
		Name: "dialect.cu", Entry: "dialect", Headers: Headers(),
		Code: For("float16 complex") + "#line 1\n" + string(code),
	}
}

func TestDialectGivesTheRightValues(t *testing.T) {
	stream, err := device.DefaultStream()
	require.NoError(t, err)
	kernel, err := stream.Device().Kernel(dialectSource(t))
	require.NoError(t, err)
	const size = 64
	memory, err := stream.Alloc(size)
	require.NoError(t, err)
	defer memory.Free()

	one := [3]int{1, 1, 1}
	args := binary.LittleEndian.AppendUint64(nil, uint64(memory.Ptr()))
	uses := []device.Access{{Memory: memory, Mode: device.Write, Region: layout.Bytes(0, size)}}
	require.NoError(t, stream.Launch(kernel, &driver.LaunchConfig{Grid: one, Block: one}, args, uses))
	failedLine := make([]byte, 4)
	require.NoError(t, stream.Download(failedLine, memory, 0))
	assert.Zero(t, binary.LittleEndian.Uint32(failedLine), "the check on that line of dialect.cu failed")
}

func TestDialectCompilesWithNVRTC(t *testing.T) {
	image, err := nvidia.CompileFor(90, dialectSource(t))
	if errors.Is(err, nvidia.ErrNoNVRTC) && os.Getenv("CI") != "true" && os.Getenv("GONDA_DEVICE") != "cuda" {
		t.Skip(err)
	}
	require.NoError(t, err)
	assert.Empty(t, image.Log)
}
