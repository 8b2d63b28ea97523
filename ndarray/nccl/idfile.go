package nccl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/natefinch/atomic"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
)

const (
	// idFileHeader comes before the ID, so that no other file is taken for one and replaced.
	idFileHeader = "gonda NCCL ID\n"
	idFilePeriod = 20 * time.Millisecond
)

var errReplaced = errors.New("the ID was replaced")

// JoinFile is [Join] with the ID passed through a file that all the ranks can see. Rank 0 writes it, for
// its user alone to read, and removes it before it returns. A file that a killed job left is replaced,
// but communicators that start at about the same time need different paths.
func JoinFile(ctx context.Context, d *cuda.Device, path string, rank, size int) (*Comm, error) {
	if err := checkJoin(ctx, rank, size); err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errs.New(errs.Value, "the path of the ID file is empty")
	}
	if _, _, err := connectorOf(d); err != nil {
		return nil, err
	}
	if rank == 0 {
		return offer(ctx, d, path, size)
	}
	for {
		id, err := awaitID(ctx, path, ID{})
		if err != nil {
			return nil, fmt.Errorf("waiting for rank 0 to write its ID: %w", err)
		}
		// The ID may be an earlier job's, at which nobody listens.
		current, stop := context.WithCancelCause(ctx)
		go func() {
			if _, err := awaitID(current, path, id); err == nil {
				stop(errReplaced)
			}
		}()
		c, err := Join(current, d, id, rank, size)
		if stop(nil); !errors.Is(err, errReplaced) {
			return c, err
		}
	}
}

func offer(ctx context.Context, d *cuda.Device, path string, size int) (*Comm, error) {
	if _, err := readID(path); err != nil {
		return nil, err
	}
	id, err := newID(d)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(path) // or the new file would take over its permissions
	if err := atomic.WriteFile(path, bytes.NewReader(append([]byte(idFileHeader), id[:]...))); err != nil {
		return nil, fmt.Errorf("writing the ID to %s: %w", path, err)
	}
	defer os.Remove(path)
	return Join(ctx, d, id, 0, size)
}

// awaitID returns the file's ID once it has one other than known.
func awaitID(ctx context.Context, path string, known ID) (ID, error) {
	for {
		if id, err := readID(path); err != nil || id != (ID{}) && id != known {
			return id, err
		}
		select {
		case <-ctx.Done():
			return ID{}, fmt.Errorf("%s: %w", path, context.Cause(ctx))
		case <-time.After(idFilePeriod):
		}
	}
}

// readID returns the zero ID for a file that is missing or empty.
func readID(path string) (ID, error) {
	const size = len(idFileHeader) + len(ID{})
	var content []byte
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Size() <= int64(size) {
		if content, err = os.ReadFile(path); err == nil && len(content) == 0 {
			return ID{}, nil
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ID{}, nil
	case err != nil:
		return ID{}, err
	case len(content) != size || !bytes.HasPrefix(content, []byte(idFileHeader)):
		return ID{}, errs.New(errs.Value, "%s exists and is not an ID file", path)
	}
	return ID(content[len(idFileHeader):]), nil
}
