package main

import (
	"errors"
	"io"
	"os"

	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

// loadNpy reads a file that it has just written, and that is therefore in the page cache. The file
// is unlinked at once and read through its handle, so that not even a killed run leaves it behind.
func loadNpy(_ *ndarray.Scope, x []expr) call {
	file, failure := os.CreateTemp("", "gonda-bench-*.npy")
	if failure == nil {
		failure = errors.Join(os.Remove(file.Name()), npy.Write(file, x[0]))
	}
	return func() (any, error) {
		if failure != nil {
			return nil, failure
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		return npy.Read(file)
	}
}
