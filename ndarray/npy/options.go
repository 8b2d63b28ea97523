package npy

import (
	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/errs"
)

// Option is a setting for the functions that read.
type Option func(*settings) error

type settings struct {
	stream              *cuda.Stream
	maxBytes, batchRows int
	only                []string
	progress            func(done, total int)
}

func settle(options []Option) (*settings, error) {
	s := new(settings)
	for _, option := range options {
		if option == nil {
			continue
		}
		if err := option(s); err != nil {
			return nil, err
		}
	}
	var err error
	if s.stream == nil {
		s.stream, err = cuda.DefaultStream()
	}
	return s, err
}

// On names the stream, and so the device, that the arrays belong to.
func On(stream *cuda.Stream) Option {
	return func(s *settings) error {
		s.stream = stream
		return nil
	}
}

// MaxBytes refuses an array or a batch of more than n bytes, and an archive whose chosen members expand
// to more. Without it only archives have a limit: 1 GiB plus 100 times their own size.
func MaxBytes(n int) Option {
	return func(s *settings) error {
		s.maxBytes = n
		return checkPositive("MaxBytes", n)
	}
}

// Only has [LoadZ] and [ReadZ] read the named arrays, which must be there, and no others.
func Only(names ...string) Option {
	names = append([]string{}, names...) // never nil, which means all
	return func(s *settings) error {
		s.only = names
		return nil
	}
}

// BatchRows gives the number of rows in every batch but the last. Without it a batch has as many as
// fit in 16 MiB, and at least one.
func BatchRows(n int) Option {
	return func(s *settings) error {
		s.batchRows = n
		return checkPositive("BatchRows", n)
	}
}

// Progress has report called after the loop's body has had each batch, on the loop's goroutine, with
// the bytes of the batches so far and of all.
func Progress(report func(done, total int)) Option {
	return func(s *settings) error {
		s.progress = report
		return nil
	}
}

func checkPositive(option string, n int) error {
	if n < 1 {
		return errs.New(errs.Value, "%s must be positive, not %d", option, n)
	}
	return nil
}
