// Pipeline finds the mean and standard deviation of each column of an .npy or Parquet file, and then
// writes a standardised copy. It holds a few batches at a time, so the file may be far larger than
// the device's memory. With no -in it makes a file, and checks its own result.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/npy"
)

const mib = 1 << 20

var (
	in    = flag.String("in", "", "the .npy or .parquet `file` to read")
	out   = flag.String("out", "", "the .npy `file` to write; by default a temporary one")
	size  = flag.Int("size", 64, "`MiB` in the temporary file that is made if there is no -in")
	limit = flag.Int("limit", 256, "`MiB` that the memory pool may hold, or 0 for no limit")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	device, err := cuda.DefaultDevice()
	if err != nil {
		return err
	}
	if err := device.MemoryPool().SetLimit(*limit * mib); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "pipeline")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	made := *in == ""
	if made {
		*in = filepath.Join(folder, "in.npy")
		if err := makeFile(ctx, *in, *size); err != nil {
			return err
		}
	}
	if *out == "" {
		*out = filepath.Join(folder, "out.npy")
	}
	if sameFile(*in, *out) {
		return errors.New("-out would replace -in")
	}

	s := nd.NewScope()
	defer s.Free()
	mean, std, err := statistics(ctx, s, "statistics", *in)
	if err != nil {
		return err
	}
	fmt.Printf("mean %v\nstd  %v\n", mean.Round(3), std.Round(3))
	if err := standardise(ctx, *in, *out, mean, std); err != nil {
		return err
	}
	if made {
		if err := verify(ctx, s, *out); err != nil {
			return err
		}
	}
	fmt.Printf("peak memory: %.1f MiB on %v, %s on the host\n", float64(device.MemoryPool().Stats().Peak)/mib, device, peakHostMemory())
	return nil
}

// statistics merges each batch's moments into running ones (Chan's method), without leaving the device.
func statistics(ctx context.Context, s *nd.Scope, name, path string) (mean, std *nd.Array, err error) {
	var squares *nd.Array // the sum of squared distances from the mean
	rows := 0.0
	err = pass(ctx, name, path, func(batch *nd.Array) error {
		if mean == nil {
			zeros := nd.Zeros(nd.Float64, batch.Shape()[1:]...)
			mean, squares = s.Eval(zeros), s.Eval(zeros)
		}
		x, added := batch.AsType(nd.Float64), float64(batch.Shape()[0])
		shift, share := x.Mean(0).Sub(mean), added/(rows+added)
		s.Run(
			mean.Add(shift.Mul(share)).Into(mean),
			squares.Add(x.Var(0).Mul(added)).Add(shift.Square().Mul(rows*share)).Into(squares),
		)
		rows += added
		return s.Err()
	})
	if err != nil {
		return nil, nil, err
	}
	return mean, s.Eval(squares.Div(rows).Sqrt()), s.Err()
}

// standardise keeps float32 as it is, and writes anything else as float64.
func standardise(ctx context.Context, in, out string, mean, std *nd.Array) (err error) {
	var w *npy.Writer
	dtype, scale := nd.Float64, std.Equal(0).Where(1.0, std)
	err = pass(ctx, "standardising", in, func(batch *nd.Array) (err error) {
		if w == nil {
			if batch.DType() == nd.Float32 {
				dtype = nd.Float32
			}
			if w, err = npy.Create(out, dtype, mean.Shape()...); err != nil {
				return err
			}
		}
		return w.Append(batch.Sub(mean).Div(scale).AsType(dtype))
	})
	if w != nil {
		err = errors.Join(err, w.Close())
	}
	return err
}

func verify(ctx context.Context, s *nd.Scope, path string) error {
	mean, std, err := statistics(ctx, s, "checking", path)
	if err != nil {
		return err
	}
	worst, err := nd.Item[float64](mean.Abs().Maximum(std.Sub(1).Abs()).Max())
	if err == nil && !(worst < 1e-6) {
		err = fmt.Errorf("a column of the copy is %g from mean 0 and deviation 1", worst)
	}
	return err
}

// pass gives body each batch of a file, with a progress bar, and reports the time.
func pass(ctx context.Context, name, path string, body func(*nd.Array) error) error {
	rows, batches, err := openBatches(ctx, path)
	if err != nil {
		return err
	}
	if rows == 0 {
		return fmt.Errorf("%s has no rows", path)
	}
	bar := progressbar.NewOptions(rows, progressbar.OptionSetDescription(name), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	start, bytes, firstBytes := time.Now(), 0, 0
	var warm time.Time // when the first batch has compiled the kernels
	for batch, err := range batches {
		if err == nil {
			err = body(batch)
		}
		if err != nil {
			return err
		}
		if bytes += batch.Size() * batch.DType().Size(); warm.IsZero() {
			warm, firstBytes = time.Now(), bytes
		}
		_ = bar.Add(batch.Shape()[0])
	}
	fmt.Printf("%s: %.1f MiB in %v", name, float64(bytes)/mib, time.Since(start).Round(time.Millisecond))
	if bytes > firstBytes {
		fmt.Printf(", %.3f ns a byte after the first batch", float64(time.Since(warm))/float64(bytes-firstBytes))
	}
	fmt.Println()
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// peakHostMemory asks Linux for the process's greatest resident size.
func peakHostMemory() string {
	status, _ := os.ReadFile("/proc/self/status")
	if match := regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status); match != nil {
		return string(match[1])
	}
	return "unknown"
}
