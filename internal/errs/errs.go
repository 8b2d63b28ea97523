// Package errs holds the error classes that every layer shares. The public packages re-export them.
package errs

import (
	"errors"
	"fmt"
)

// The classes go by cause. Match them with errors.Is.
var (
	Shape       = errors.New("shape error")
	DType       = errors.New("dtype error")
	Axis        = errors.New("axis error")
	Index       = errors.New("index error")
	Value       = errors.New("invalid argument")
	Stale       = errors.New("stale expression")
	Freed       = errors.New("use after free")
	Device      = errors.New("device mismatch")
	OutOfMemory = errors.New("out of memory")
)

type classed struct {
	class   error
	message string
}

func (e *classed) Error() string { return e.message }
func (e *classed) Unwrap() error { return e.class }

// New returns an error of the given class whose text is the formatted message alone.
func New(class error, format string, args ...any) error {
	return &classed{class, fmt.Sprintf(format, args...)}
}
