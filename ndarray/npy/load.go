// Package npy reads and writes NumPy's .npy and .npz files, whole or in batches of rows.
//
// Elements pass between a file and the device through a few pinned chunks, so the host never holds a
// copy of an array. A file is only data: nothing in it is run, and none of its names becomes a path.
//
// Errors match [ndarray.ErrDType] for a dtype that gonda lacks, [io.ErrUnexpectedEOF] for a truncated
// file, and [ndarray.ErrValue] or [ndarray.ErrShape] for a malformed one or one past a limit.
package npy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gonda/gonda/ndarray"
)

// Load reads an .npy file into a new array. As in NumPy, a file in Fortran order gives an array with
// those strides, of which Eval makes a copy in C order.
func Load(path string, options ...Option) (*ndarray.Array, error) {
	return withFile(path, func(f *os.File) (*ndarray.Array, error) { return Read(f, options...) })
}

// Read is [Load] from a reader, of which it consumes exactly one array. At the reader's end it returns
// [io.EOF]. A reader that has ReadAt and Seek is read in parallel.
func Read(r io.Reader, options ...Option) (*ndarray.Array, error) {
	s, err := settle(options)
	if err != nil {
		return nil, err
	}
	src, err := openSource(context.Background(), r, s)
	if err != nil {
		return nil, err
	}
	return src.whole()
}

// Stat returns the header of an .npy file, once it has checked that the file is long enough.
func Stat(path string) (Header, error) {
	return withFile(path, func(f *os.File) (Header, error) {
		src, err := openSource(context.Background(), f, nil)
		if err != nil {
			return Header{}, err
		}
		return src.Header, nil
	})
}

// withFile calls read with the file open, and names the file in its error.
func withFile[T any](path string, read func(*os.File) (T, error)) (result T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	if result, err = read(f); err != nil {
		err = fmt.Errorf("reading %s: %w", path, notEmpty(err))
	}
	return result, err
}

// notEmpty makes a fault of the io.EOF that stands for a reader with no array in it.
func notEmpty(err error) error {
	if errors.Is(err, io.EOF) {
		return cutShort(err, "header")
	}
	return err
}
