package npy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/device"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// Save runs an operand and writes it to an .npy file at exactly that path. The file takes the place
// of an old one only when it is complete and on the disk.
func Save(path string, operand any) error {
	return replaceFile(path, func(w io.Writer) error { return Write(w, operand) })
}

// Write is [Save] to a writer.
func Write(w io.Writer, operand any) error {
	if err := checkNotNil("writer", w); err != nil {
		return err
	}
	e := ndarray.Scalar(operand)
	place, err := cuda.Pointer(e)
	if err != nil { // The elements do not lie in memory in C order yet.
		a, err := e.Eval()
		if err != nil {
			return err
		}
		defer a.Free()
		return Write(w, a)
	}
	h := Header{DType: e.DType(), Shape: e.Shape()}
	if _, err := w.Write(h.encode(h.length())); err != nil {
		return err
	}
	return download(w, place.Memory.Stream(), place, h.Bytes())
}

func download(w io.Writer, via *cuda.Stream, from cuda.MemoryPointer, size int) error {
	return (*device.Stream)(via).DownloadFlow((*device.Memory)(from.Memory), from.Offset, device.Flow{
		Size: size, InOrder: true,
		Move: func(piece []byte, _ int) error {
			_, err := w.Write(piece)
			return err
		},
	})
}

// replaceFile writes a file beside path and renames it. As with writing in place, a new file gets the
// usual permissions, an old one keeps its own, and a link is followed.
func replaceFile(path string, write func(io.Writer) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("saving %s: %w", path, err)
		}
	}()
	target, mode := path, os.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		if !old.Mode().IsRegular() {
			return errs.New(errs.Value, "it is not a regular file: open it and use Write")
		}
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	f, err := os.OpenFile(filepath.Join(filepath.Dir(target), ".npy-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err = write(f); err == nil && old != nil {
		err = f.Chmod(mode) // The umask has had its say in OpenFile.
	}
	if err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), target)
}
