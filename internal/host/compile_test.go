//go:build linux || darwin

package host

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

func folderWith(t *testing.T, name, text string) string {
	folder := filepath.Join(t.TempDir(), "a folder")
	require.NoError(t, os.Mkdir(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700))
	return folder
}

func TestNames(t *testing.T) {
	r := newRig(t)
	m, image := r.build(driver.Source{
		Code:            testdata(t, "names.cu"),
		Headers:         map[string]string{"supplied/header.cuh": `extern "C" __global__ void supplied(int* out) { *out = 1; }`},
		Options:         []string{"--include-path=" + folderWith(t, "on_disk.cuh", `extern "C" __global__ void on_disk(int* out) { *out = sqrtf(4); }`)},
		NameExpressions: []string{"outer::inner::mangled", "scale<int, 8>", "&scale<int, 0>", "&outer::inner::hidden", "&per_type<short>"},
	})
	symbol := func(name string) string {
		if symbol, ok := image.Symbols[name]; ok {
			return symbol
		}
		return name
	}
	out, p := array[int32](r, 1)
	for i, name := range []string{
		"supplied", "on_disk", "macro_kernel", "in_block", "declared_first", "in_namespace", "outer::inner::mangled", "scale<int, 8>", "&scale<int, 0>",
	} {
		r.run(r.function(m, symbol(name)), flat(1, 1), p)
		assert.EqualValues(t, i+1, out[0], name)
	}
	for _, name := range []string{"never_defined", "mangled", "disabled", "commented", "function", "table", "", "a\x00b"} {
		_, err := m.Function(name)
		assert.ErrorIs(t, err, errs.Value, name)
	}

	globals := map[string]driver.Ptr{}
	for name, want := range map[string]int{
		"c_variable": 2, "table": 16, "single": 4, "after": 4, "pair": 16, "pointer": 8, "aligned": 8, "tagged": 8, "fixed": 4,
		"&outer::inner::hidden": 16, "&per_type<short>": 6,
	} {
		p, size, err := m.Global(symbol(name))
		require.NoError(t, err, name)
		assert.Equal(t, want, size, name)
		globals[name] = p
	}
	for _, name := range []string{"hidden", "total", "function"} {
		_, _, err := m.Global(name)
		assert.ErrorIs(t, err, errs.Value, name)
	}
	ten, hundred := float32(10), 100.0
	require.NoError(t, r.stream.CopyToDevice(globals["table"], unsafe.Pointer(&ten), 4))
	require.NoError(t, r.stream.CopyToDevice(globals["&outer::inner::hidden"]+8, unsafe.Pointer(&hundred), 8))
	require.NoError(t, r.stream.Memset(globals["aligned"], 200, 1))
	r.run(r.function(m, "total"), flat(1, 1), p)
	assert.EqualValues(t, 314, out[0])

	params, err := r.function(m, "layout").Params()
	require.NoError(t, err)
	var places [][2]int
	for _, p := range params {
		places = append(places, [2]int{p.Offset, p.Size})
	}
	assert.Equal(t, [][2]int{{0, 1}, {16, 16}, {32, 2}, {36, 8}, {44, 12}, {56, 1}, {64, 8}}, places)

	require.NoError(t, r.stream.Memset(globals["fixed"], 0, 4))
	assert.ErrorIs(t, r.stream.Synchronize(), driver.ErrContextLost)
}

func TestTheScannerSurvivesAnyTokens(t *testing.T) {
	words := strings.Fields(`( ) [ ] { } < > ; , = : # x y extern "C" namespace template operator struct __global__ __device__ alignas`)
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 30).Draw(t, "tokens"), " ")
		for _, e := range findExports(code) {
			assert.Contains(t, code, e.name)
		}
	})
}

func TestEntryFindsNamesThatItsTextHides(t *testing.T) {
	r := newRig(t)
	out, p := array[int32](r, 1)
	r.run(r.entry("#define BITS(name) __##name\n"+`extern "C" __global__ void k(int* out) { *out = BITS(popc)(7); }`), flat(1, 1), p)
	assert.EqualValues(t, 3, out[0])
	folder := folderWith(t, "count.h", "int count() { return __syncthreads_count(1); }")
	r.run(r.entry(`extern "C" __global__ void k(int* out) { *out = count(); }`, "-I", folder, "--pre-include=count.h"), flat(1, 9), p)
	assert.EqualValues(t, 9, out[0])
}

func TestOptions(t *testing.T) {
	r := newRig(t)
	out, p := array[int32](r, 1)
	const code = `extern "C" __global__ void k(T* out) {
		#ifdef GONE
		#error
		#endif
		assert(false);
		*out = ONE + w + TWICE(x) + __syncthreads_count(1);
	}`
	options := []string{
		"-DT=int", "-D", "ONE", "--define-macro=w=10", "-D x=50", "-DTWICE(a)=2 * a", "-DGONE", "-U GONE", "-DNDEBUG",
		"--std=c++14", "-lineinfo", "--use_fast_math", "-arch=sm_90", "--maxrregcount=32",
	}
	r.run(r.entry(code, options...), flat(1, 2), p)
	assert.EqualValues(t, 113, out[0])
	r.run(r.function(r.module(code, append(options, "-G")...), "k"), flat(1, 3), p)
	assert.EqualValues(t, 114, out[0])

	for _, option := range []string{"", "-", "-O3", "fmad=true", "--fmad=maybe", "--std=c89", "-I", "-DA=1\nB", "--nonsense"} {
		_, err := r.Compile(&driver.Source{Options: []string{option}})
		assert.ErrorIs(t, err, errs.Value, option)
	}
}

func TestDiagnostics(t *testing.T) {
	r := newRig(t)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const name = `my "kernel"\.cu`
	for _, entry := range []string{"", "k"} {
		_, err := r.Compile(&driver.Source{
			Name: name, Entry: entry, Headers: map[string]string{"h.cuh": "\nint a = in_header;"},
			Code: `#include "h.cuh"
				extern __shared__
					float s[];
				extern "C" __global__ void k(int64_t n) {}
				#line 70 "operation"
				float b = sqrt(2);`,
		})
		refusal, ok := errors.AsType[*driver.CompileError](err)
		require.True(t, ok, err)
		assert.Equal(t, name, refusal.Name)
		for _, place := range []string{"h.cuh:2:", name + ":4:", "operation:70:"} {
			assert.Contains(t, refusal.Log, place)
		}
		assert.NotContains(t, refusal.Log, scratch)
	}
	for code, cause := range map[string]string{
		"#include <stdint.h>": "stdint.h",
		`int absent(); extern "C" __global__ void k(int* p) { *p = absent(); }`:      "absent",
		`extern "C" __global__ void k(long long* p) { atomicAdd(p, 1ll); }`:          "atomicAdd",
		`extern "C" __global__ void k(float3* p) { p[0] = __ldg(p + 1); }`:           "__ldg",
		`extern "C" __global__ void k() { threadIdx.x = 0; } extern "C" { namespace`: "error",
	} {
		_, err := r.Compile(&driver.Source{Code: code})
		assert.ErrorContains(t, err, cause)
	}
	for _, source := range []driver.Source{{Entry: "a b"}, {Headers: map[string]string{"../h": ""}}} {
		_, err := r.Compile(&source)
		assert.ErrorIs(t, err, errs.Value)
	}
	r.entry(`extern "C" __global__ void k() {}`)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheCompilerIsFoundOrNamed(t *testing.T) {
	identify := func() (string, error) { return newRig(t).CompilerID(false) }
	usual, err := identify()
	require.NoError(t, err)
	again, _ := identify()
	assert.Equal(t, usual, again)
	assert.NotEmpty(t, New(Options{}).Components()[0].Version)

	t.Setenv("CXX", "c++ -m64")
	var ids []string
	for _, version := range []string{"1", "2"} {
		t.Setenv("PATH", folderWith(t, "c++", "#!/bin/sh\necho "+version))
		id, err := identify()
		require.NoError(t, err)
		assert.Equal(t, version, New(Options{}).Components()[0].Version)
		ids = append(ids, id)
	}
	assert.NotEqual(t, ids[0], ids[1])

	t.Setenv("PATH", t.TempDir())
	for _, cxx := range []string{"", "absent++"} {
		t.Setenv("CXX", cxx)
		_, err = identify()
		assert.ErrorContains(t, err, "install g++")
		assert.ErrorContains(t, New(Options{}).Components()[0].Err, "install g++")
	}
}

func TestClosingAModuleUnloadsIt(t *testing.T) {
	r := newRig(t)
	image, err := r.Compile(&driver.Source{Entry: "k", Code: `
		template <class T> T& calls() { static T n; return n; }
		extern "C" __global__ void k(int* out) { __shared__ int s; s = ++calls<int>(); __syncthreads(); *out += s; }`})
	require.NoError(t, err)
	mapped := func() int {
		maps, _ := os.ReadFile("/proc/self/maps")
		return strings.Count(string(maps), "/gonda-")
	}
	before := mapped()
	out, p := array[int32](r, 1)
	for range 50 {
		m, err := r.Load(image.Binary)
		require.NoError(t, err)
		release := r.hold(r.stream)
		require.NoError(t, r.stream.Launch(r.function(m, "k"), flat(1, 1), words(p)))
		require.NoError(t, m.Close())
		assert.True(t, runtime.GOOS != "linux" || mapped() > 0)
		release()
	}
	require.NoError(t, r.stream.Synchronize())
	assert.EqualValues(t, 50, out[0], "each load has its own variables")
	eventually(t, func() bool { return mapped() <= before })
}
