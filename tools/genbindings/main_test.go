package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrappersKeepPointersAndFloatsSafe(t *testing.T) {
	file, err := generate([]library{{name: "lib", status: "status", functions: []string{
		"get_v2(value *int32, handle uintptr)",
		"scale_64(by float32) uint64",
	}}})
	require.NoError(t, err)
	code := file.GoString()
	assert.Contains(t, code, `{name: "get_v2"}`)
	assert.Contains(t, code, "func get(value *int32, handle uintptr) status {\n"+
		"\treturn status(call2(libSymbols[0].address, uintptr(unsafe.Pointer(value)), handle))")
	assert.Contains(t, code, "//go:uintptrescapes\nfunc call2(")
	assert.Contains(t, code, "func scale64(by float32) uint64 {")
	assert.Contains(t, code, "purego.RegisterFunc(&bound, libSymbols[1].address)")
}

func TestFamiliesAndOptionalFunctions(t *testing.T) {
	file, err := generate([]library{{name: "lib", status: "status", functions: []string{"x<t>orgqr(n int32)", "?recent()"}}})
	require.NoError(t, err)
	code := file.GoString()
	assert.Regexp(t, `(?s)"xSorgqr".*"xDorgqr".*"xCungqr".*"xZungqr".*"recent", optional: true`, code)
	assert.Contains(t, code, "func xTorgqr(t precision, n int32) status {\n\treturn status(call1(libSymbols[0+t].address, uintptr(n)))")
	assert.Contains(t, code, "func recentExists() bool {\n\treturn libSymbols[4].address != 0")
}

func TestABadSignatureIsNamed(t *testing.T) {
	_, err := generate([]library{{name: "lib", functions: []string{"broken(a int"}}})
	assert.ErrorContains(t, err, "broken(a int")
}
