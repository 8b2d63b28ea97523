package nvidia

import (
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

//go:generate go run ../../tools/genbindings bindings_gen.go

// A symbol is a C function. Its address is set when its library loads.
type symbol struct {
	name    string
	address uintptr
	// optional marks a function that older releases lack. Its address is then 0.
	optional bool
}

// A precision picks one of the four functions whose names differ by S, D, C or Z, in that order.
type precision int

// SyscallN sends its argument list to the heap; reusing lists keeps calls free of allocations.
var argumentLists = sync.Pool{New: func() any { return new([32]uintptr) }}

func invoke(address uintptr, words ...uintptr) uintptr {
	list := argumentLists.Get().(*[32]uintptr)
	returned, _, _ := purego.SyscallN(address, list[:copy(list[:], words)]...)
	argumentLists.Put(list)
	return returned
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func cStrings(list []string) **byte {
	if len(list) == 0 {
		return nil
	}
	pointers := make([]*byte, len(list))
	for i, s := range list {
		pointers[i] = cString(s)
	}
	return &pointers[0]
}

func goString(p *byte) string {
	size := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), size)) != 0 {
		size++
	}
	return string(unsafe.Slice(p, size))
}

// cText is the address of a string in C's memory.
type cText uintptr

func (t cText) String() string { return goString(*(**byte)(unsafe.Pointer(&t))) }
