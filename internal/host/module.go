package host

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

// binaryMagic precedes the shared library in an Image's Binary. A cubin is an ELF file too.
const binaryMagic = "gonda host module\n"

// symbol mirrors Symbol in shim/core.h.
type symbol struct {
	// start is 0 for a variable.
	start, address   uintptr
	size, maxThreads int
	parameters       *parameter
}

type parameter struct{ size, alignment uint32 }

type module struct {
	device *device
	// loaded is held for reading while the library is in use, and library is 0 afterwards.
	loaded  sync.RWMutex
	library uintptr

	mutex     sync.Mutex // guards what follows
	functions map[string]*function
	globals   []driver.Ptr
}

// lastLibrary keeps file names apart: the loader takes a name that it has seen for the library that it holds.
var lastLibrary atomic.Uint64

func (d *device) Load(binary []byte) (driver.Module, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	object, ok := bytes.CutPrefix(binary, []byte(binaryMagic))
	if !ok {
		return nil, unsupported("loading PTX, cubins or anything else that it did not compile")
	}
	file, err := os.CreateTemp("", fmt.Sprintf("gonda-%d-*.so", lastLibrary.Add(1)))
	if err != nil {
		return nil, fmt.Errorf("loading a module: %w", err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(object)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("loading a module: %w", err)
	}
	library, err := openLibrary(file.Name())
	if err != nil {
		return nil, fmt.Errorf("loading a module (TMPDIR must be a folder from which code may run): %w", err)
	}
	return &module{device: d, library: library, functions: map[string]*function{}}, nil
}

func (m *module) lookUp(name string) (*symbol, bool) {
	address, err := findSymbol(m.library, "__gonda_symbol_"+name)
	return (*symbol)(pointer(address)), err == nil
}

func (m *module) Function(name string) (driver.Function, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if f, ok := m.functions[name]; ok {
		return f, nil
	}
	s, ok := m.lookUp(name)
	if !ok || s.start == 0 {
		return nil, errs.New(errs.Value, `the module has no kernel %q: a kernel must be extern "C" or be a name expression`, name)
	}
	f := &function{module: m, name: name, symbol: *s}
	for p := s.parameters; p.size != 0; p = (*parameter)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) {
		offset := (f.argumentBytes + int(p.alignment) - 1) &^ (int(p.alignment) - 1)
		f.params = append(f.params, driver.Param{Offset: offset, Size: int(p.size)})
		f.argumentBytes = offset + int(p.size)
	}
	if f.argumentBytes > maxArgumentBytes {
		return nil, errs.New(errs.Value, "the parameters of %s take %d bytes, above the limit of %d", name, f.argumentBytes, maxArgumentBytes)
	}
	f.maxDynamicShared.Store(defaultShared)
	f.carveout.Store(-1)
	f.blockTime.Store(math.MaxInt64)
	m.functions[name] = f
	return f, nil
}

func (m *module) Global(name string) (driver.Ptr, int, error) {
	s, ok := m.lookUp(name)
	if !ok || s.start != 0 {
		return 0, 0, errs.New(errs.Value, "the module has no global variable %q", name)
	}
	p := driver.Ptr(s.address)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !slices.Contains(m.globals, p) {
		m.globals = append(m.globals, p)
		a := &m.device.driver.memory
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.insert(region{p, s.size, moduleMemory})
	}
	return p, s.size, nil
}

func (m *module) Close() error {
	marks := m.device.outstanding()
	if len(marks) == 0 {
		return m.unload()
	}
	go func() {
		waitFor(marks...)
		_ = m.unload() // it fails only for a handle that is not open
	}()
	return nil
}

func (m *module) unload() error {
	a := &m.device.driver.memory
	a.mutex.Lock()
	for _, p := range m.globals {
		a.remove(p, moduleMemory)
	}
	a.mutex.Unlock()
	m.loaded.Lock()
	defer m.loaded.Unlock()
	library := m.library
	m.library = 0
	return closeLibrary(library)
}

type function struct {
	module        *module
	name          string
	symbol        symbol
	params        []driver.Param
	argumentBytes int

	maxDynamicShared, carveout atomic.Int64
	// blockTime is how many nanoseconds a block last took.
	blockTime atomic.Int64
}

func (f *function) Params() ([]driver.Param, error) { return slices.Clone(f.params), nil }

// Attribute gives 0 for what describes GPU code: a kernel here takes no registers, nor any of the shared memory limit.
func (f *function) Attribute(a driver.Attribute) (int, error) {
	switch a {
	case driver.MaxThreadsPerBlock:
		return f.symbol.maxThreads, nil
	case driver.MaxDynamicSharedBytes:
		return int(f.maxDynamicShared.Load()), nil
	case driver.PreferredSharedCarveout:
		return int(f.carveout.Load()), nil
	}
	return 0, nil
}

func (f *function) SetAttribute(a driver.Attribute, value int) error {
	switch {
	case a == driver.MaxDynamicSharedBytes && value >= 0 && value <= maxShared:
		f.maxDynamicShared.Store(int64(value))
	case a == driver.PreferredSharedCarveout && value >= -1 && value <= 100:
		f.carveout.Store(int64(value))
	default:
		return errs.New(errs.Value, "kernel attribute %d cannot be set to %d", a, value)
	}
	return nil
}
