package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gonda/gonda/internal/driver"
)

type halfInstalled struct {
	driver.Driver
	err error
}

func (halfInstalled) Name() string { return "cuda" }

func (d halfInstalled) Devices() ([]driver.Properties, error) {
	if d.err != nil {
		return nil, d.err
	}
	return []driver.Properties{{Name: "Card", TotalMemory: 3 << 29, Multiprocessors: 4, Major: 9}}, nil
}

func (halfInstalled) Components() []driver.Component {
	return []driver.Component{
		{Name: "NVRTC", Version: "13.0", Path: "/lib/libnvrtc.so.13"},
		{Name: "cuBLAS", Err: errors.New("looked in /lib\ninstall it")},
	}
}

func TestInfoShowsWhatWasFoundAndTheCureForTheRest(t *testing.T) {
	var out strings.Builder
	describe(&out, halfInstalled{})
	assert.Equal(t, `GONDA_DEVICE=cuda
  device 0       Card, 1.5 GiB, 4 multiprocessors, compute capability 9.0
  NVRTC          13.0  /lib/libnvrtc.so.13
  cuBLAS         missing: looked in /lib
                 install it

`, out.String())

	describe(&out, halfInstalled{err: errors.New("the driver is too old")})
	assert.Contains(t, out.String(), "  devices        none: the driver is too old\n")
}

func TestInfoFindsADefaultDevice(t *testing.T) {
	assert.NoError(t, info(nil))
	assert.Error(t, info([]string{"extra"}))
}
