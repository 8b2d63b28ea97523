package device

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/host"
)

type listingDriver struct {
	driver.Driver
	err error
}

func (d listingDriver) Devices() ([]driver.Properties, error) { return nil, d.err }

func TestTheCPUIsTheDefaultOnlyWithoutAGPU(t *testing.T) {
	cpu, broken := host.New(host.Options{}), errors.New("broken")
	for _, c := range []struct {
		name            string
		gpuErr, wantErr error
		wantCPU, notice bool
	}{
		{name: ""},
		{name: "cuda"},
		{name: "cpu", wantCPU: true},
		{name: "cpu", gpuErr: broken, wantCPU: true},
		{name: "", gpuErr: driver.ErrNoDevice, wantCPU: true, notice: true},
		{name: "", gpuErr: broken, wantErr: broken},
		{name: "cuda", gpuErr: driver.ErrNoDevice, wantErr: driver.ErrNoDevice},
	} {
		var notices strings.Builder
		chosen, err := choose(c.name, listingDriver{err: c.gpuErr}, cpu, &notices)
		assert.ErrorIs(t, err, c.wantErr, "%+v", c)
		assert.Equal(t, c.wantCPU, chosen == cpu, "%+v", c)
		assert.Equal(t, c.notice, notices.Len() > 0, "%+v", c)
	}
}

func TestSettings(t *testing.T) {
	read := func(env map[string]string) (Settings, error) {
		return readSettings(func(name string) string { return env[name] })
	}
	settings, err := read(map[string]string{
		"GONDA_DEVICE": "cpu", "GONDA_CPU_DEVICES": "3", "GONDA_CPU_JITTER": "1", "GONDA_CACHE_DIR": "here",
		"GONDA_CACHE_MB": "2", "GONDA_NO_POOL": "1", "GONDA_DEBUG_SYNC": "1",
	})
	require.NoError(t, err)
	assert.Equal(t, Settings{"cpu", 3, true, filepath.Join("here", "kernels"), 2 * mib, true, true}, settings)

	for name, value := range map[string]string{"GONDA_DEVICE": "gpu", "GONDA_CPU_DEVICES": "0", "GONDA_NO_POOL": "yes"} {
		_, err := read(map[string]string{name: value})
		assert.ErrorIs(t, err, errs.Value)
		assert.ErrorContains(t, err, name)
	}
}
