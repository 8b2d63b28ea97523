package npy

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// An archive may expand to freeExpansion bytes plus maxRatio times its size, unless MaxBytes is given.
const (
	freeExpansion = 1 << 30
	maxRatio      = 100
)

// LoadZ reads the arrays of an .npz file, plain or compressed, by their names. See [Only] to choose
// among them, and [MaxBytes] for the limit on what an archive expands to.
func LoadZ(path string, options ...Option) (map[string]*ndarray.Array, error) {
	return withFile(path, func(f *os.File) (map[string]*ndarray.Array, error) {
		info, err := f.Stat()
		if err != nil {
			return nil, err
		}
		return ReadZ(f, info.Size(), options...)
	})
}

// ReadZ is [LoadZ] from a reader of the given size.
func ReadZ(r io.ReaderAt, size int64, options ...Option) (map[string]*ndarray.Array, error) {
	s, err := settle(options)
	if err = errors.Join(err, checkNotNil("reader", r)); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is used as a path.
		return nil, fmt.Errorf("this is not a whole .npz file: %w: %w", errs.Value, err)
	}
	members, err := s.choose(archive, int(size))
	if err != nil {
		return nil, err
	}
	arrays := map[string]*ndarray.Array{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if arrays[name], err = readMember(members[name], s); err != nil {
			for _, a := range arrays {
				a.Free()
			}
			return nil, fmt.Errorf("array %.200q: %w", name, notEmpty(err))
		}
	}
	return arrays, nil
}

// choose returns the members to read, by their arrays' names, if they are within the limit together.
// Package zip holds each to the size that it declares.
func (s *settings) choose(archive *zip.Reader, size int) (map[string]*zip.File, error) {
	members := map[string]*zip.File{}
	limit := s.maxBytes
	if limit == 0 {
		limit = freeExpansion + maxRatio*size
	}
	left := uint64(limit)
	for _, member := range archive.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		switch {
		case strings.HasSuffix(member.Name, "/") || s.only != nil && !slices.Contains(s.only, name):
			continue
		case members[name] != nil:
			return nil, errs.New(errs.Value, "the archive has two arrays named %.200q", name)
		case member.UncompressedSize64 > left:
			return nil, errs.New(errs.Value, "the archive of %d bytes expands to more than the limit of %d: if you trust it, raise MaxBytes", size, limit)
		}
		members[name] = member
		left -= member.UncompressedSize64
	}
	for _, name := range s.only {
		if members[name] == nil {
			return nil, errs.New(errs.Value, "the archive has no array named %q", name)
		}
	}
	return members, nil
}

func readMember(member *zip.File, s *settings) (*ndarray.Array, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	src, err := openSource(context.Background(), r, s)
	if err != nil {
		return nil, err
	}
	if err := src.checkHeld(int(member.UncompressedSize64)); err != nil {
		return nil, err
	}
	a, err := src.whole()
	if err == nil {
		_, err = io.Copy(io.Discard, r) // The checksum is tested at the end.
	}
	if err != nil {
		a.Free()
		return nil, err
	}
	return a, nil
}

// SaveZ runs the operands and writes them, under their names, to an .npz file, as NumPy's savez does.
// It replaces an old file as [Save] does. A V is an *[ndarray.Array], an [ndarray.Expr], or any.
func SaveZ[V any](path string, operands map[string]V) error {
	return replaceFile(path, func(w io.Writer) error { return WriteZ(w, operands) })
}

// SaveZCompressed is [SaveZ] with compression, as NumPy's savez_compressed.
func SaveZCompressed[V any](path string, operands map[string]V) error {
	return replaceFile(path, func(w io.Writer) error { return WriteZCompressed(w, operands) })
}

// WriteZ is [SaveZ] to a writer.
func WriteZ[V any](w io.Writer, operands map[string]V) error { return writeZ(w, operands, zip.Store) }

// WriteZCompressed is [SaveZCompressed] to a writer.
func WriteZCompressed[V any](w io.Writer, operands map[string]V) error {
	return writeZ(w, operands, zip.Deflate)
}

func writeZ[V any](w io.Writer, operands map[string]V, method uint16) error {
	if err := checkNotNil("writer", w); err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(operands)) {
		if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
			return errs.New(errs.Value, "NumPy would not read the name %q back: it must be UTF-8 without a NUL", name)
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: method})
		if err == nil {
			err = Write(member, operands[name])
		}
		if err != nil {
			return fmt.Errorf("array %.200q: %w", name, err)
		}
	}
	return archive.Close()
}
