package device

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/gonda/gonda/internal/driver"
)

// watched is the process's driver, with a compiler version that can change and a count of loaded modules.
type watched struct {
	driver.Driver
	version string
	loaded  atomic.Int64
	// idle makes launches do nothing.
	idle bool
}

type watchedDevice struct {
	driver.Device
	*watched
}

type watchedModule struct {
	driver.Module
	*watched
}

type idleStream struct{ driver.Stream }

func (idleStream) Launch(driver.Function, *driver.LaunchConfig, []byte) error { return nil }

func (w *watched) Open(ordinal int) (driver.Device, error) {
	d, err := w.Driver.Open(ordinal)
	return watchedDevice{d, w}, err
}

func (d watchedDevice) NewStream(priority int, syncsWithNull bool) (driver.Stream, error) {
	s, err := d.Device.NewStream(priority, syncsWithNull)
	if d.idle {
		s = idleStream{s}
	}
	return s, err
}

func (d watchedDevice) CompilerID(offline bool) (string, error) {
	id, err := d.Device.CompilerID(offline)
	return id + d.version, err
}

func (d watchedDevice) Load(code []byte) (driver.Module, error) {
	m, err := d.Device.Load(code)
	d.loaded.Add(1)
	return watchedModule{m, d.watched}, err
}

func (m watchedModule) Close() error {
	m.loaded.Add(-1)
	return m.Module.Close()
}

func (w *watched) open(t testing.TB, cache string) *Device {
	var err error
	w.Driver, err = Driver()
	require.NoError(t, err)
	d, err := Open(w, 0, Settings{CacheDir: filepath.Join(cache, "kernels"), CacheLimit: 16 * mib})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

var oneThread = driver.LaunchConfig{Grid: [3]int{1, 1, 1}, Block: [3]int{1, 1, 1}}

func storing(value any) *driver.Source {
	return &driver.Source{Entry: "store", Code: fmt.Sprintf(`extern "C" __global__ void store(char* out) { *out = %v; }`, value)}
}

func kernel(t testing.TB, d *Device, source *driver.Source) (k *Kernel, compiles int) {
	before := Stats().Compiles
	k, err := d.Kernel(source)
	require.NoError(t, err)
	return k, Stats().Compiles - before
}

func requireStores(t *testing.T, d *Device, k *Kernel, value byte) {
	m := alloc(t, d.Stream(), 1)
	defer m.Free()
	args := binary.LittleEndian.AppendUint64(nil, uint64(m.Ptr()))
	require.NoError(t, d.Stream().Launch(k, &oneThread, args, []Access{{Memory: m, Mode: Init}}))
	requireAll(t, d.Stream(), m, value)
}

func TestConcurrentMissesCompileOnce(t *testing.T) {
	d, before := new(watched).open(t, t.TempDir()), Stats().Compiles
	var kernels [16]*Kernel
	var group errgroup.Group
	for i := range kernels {
		group.Go(func() (err error) {
			kernels[i], err = d.Kernel(storing(i % 2))
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.Equal(t, 2, Stats().Compiles-before)
	for i, k := range kernels {
		assert.Same(t, kernels[i%2], k)
		requireStores(t, d, k, byte(i%2))
	}

	var refusal *driver.CompileError
	_, err := d.Kernel(storing("undeclared"))
	assert.ErrorAs(t, err, &refusal)
}

func TestTheDiskCacheFollowsTheCompiler(t *testing.T) {
	cache := t.TempDir()
	compiles := func(version string) int {
		d := (&watched{version: version}).open(t, cache)
		k, compiles := kernel(t, d, storing(7))
		requireStores(t, d, k, 7)
		return compiles
	}
	assert.Equal(t, []int{1, 0, 1}, []int{compiles("old"), compiles("old"), compiles("new")})

	cache = filepath.Join(cache, "file")
	require.NoError(t, os.WriteFile(cache, nil, 0o600))
	assert.Equal(t, 1, compiles("old"), "where no folder can be made")
}

func TestAnEvictedKernelLastsWhileItIsHeld(t *testing.T) {
	w := new(watched)
	d := w.open(t, t.TempDir())
	d.kernels.loaded.Resize(1)
	evicted, _ := kernel(t, d, storing(1))
	kernel(t, d, storing(2))
	runtime.GC()
	requireStores(t, d, evicted, 1)
	assert.Eventually(t, func() bool {
		runtime.GC()
		return w.loaded.Load() == 1
	}, patience, time.Millisecond)
}

func TestSignaturesTellEveryFieldApart(t *testing.T) {
	seen := map[any]bool{}
	for _, source := range []driver.Source{
		{}, {Name: "a"}, {Code: "a"}, {Entry: "a"}, {Offline: true}, {NameExpressions: []string{"a"}},
		{Options: []string{"a"}}, {Options: []string{"a", "b"}}, {Options: []string{"ab"}},
		{Headers: map[string]string{"a": ""}}, {Headers: map[string]string{"a": "b"}},
	} {
		assert.NotContains(t, seen, signature(&source), "%+v", source)
		seen[signature(&source)] = true
	}
}

func TestIncludedFiles(t *testing.T) {
	dir := t.TempDir()
	outer, inner := filepath.Join(dir, "sub", "outer.h"), filepath.Join(dir, "sub", "inner.h")
	require.NoError(t, os.Mkdir(filepath.Dir(outer), 0o700))
	require.NoError(t, os.WriteFile(outer, []byte(` # include "inner.h"`), 0o600))
	require.NoError(t, os.WriteFile(inner, []byte(`#include "outer.h"`), 0o600))
	for _, source := range []driver.Source{
		{Code: "#include <sub/outer.h>", Options: []string{"-I", dir}},
		{Headers: map[string]string{"h": "#include<sub/outer.h>"}, Options: []string{"--include-path=" + dir}},
		{Code: `#include "` + outer + `"`},
		{Options: []string{"--pre-include=sub/outer.h", "-I" + dir}},
	} {
		files, complete := includedFiles(&source)
		assert.True(t, complete)
		assert.Equal(t, []string{outer, ` # include "inner.h"`, inner, `#include "outer.h"`}, files)
	}
	_, complete := includedFiles(&driver.Source{Code: "#include HEADER"})
	assert.False(t, complete)
}

// idleLaunch returns a launch of a typical kernel that stops short of the driver.
func idleLaunch(t testing.TB, mode Mode) func() {
	d := (&watched{idle: true}).open(t, t.TempDir())
	k, _ := kernel(t, d, storing(1))
	s := d.Stream()
	a, b, c := alloc(t, s, 8), alloc(t, s, 8), alloc(t, s, 8)
	return func() {
		var args [64]byte
		config := oneThread
		if err := s.Launch(k, &config, args[:], []Access{{Memory: a}, {Memory: b}, {c, mode, c.whole()}}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLaunchDoesNotAllocate(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(1000, idleLaunch(t, Write)))
}

func BenchmarkLaunchOverhead(b *testing.B) {
	for name, mode := range map[string]Mode{"Init": Init, "Write": Write} {
		b.Run(name, func(b *testing.B) {
			for launch := idleLaunch(b, mode); b.Loop(); {
				launch()
			}
		})
	}
}
