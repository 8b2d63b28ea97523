// Streams hides transfers behind work: one stream copies chunks of data to the device while another
// reduces the chunks that have arrived. Events order the two, and time them.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/ndarray"
)

const (
	chunks, length = 8, 1 << 20
	chunkBytes     = length * 8 // of float64
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	device, err := cuda.DefaultDevice()
	if err != nil {
		return err
	}
	copier := device.Stream()
	worker, err := device.NewStream(cuda.StreamOptions{})
	if err != nil {
		return err
	}
	defer worker.Close()

	// Only a copy from pinned memory runs in the background.
	pinned, err := copier.AllocPinned(chunks * chunkBytes)
	if err != nil {
		return err
	}
	defer pinned.Free()
	samples, err := cuda.PinnedSlice[float64](pinned)
	if err != nil {
		return err
	}
	var want [chunks]float64
	for i := range samples {
		samples[i] = float64(i+1) / length
		want[i/length] += math.Sqrt(samples[i])
	}

	fmt.Printf("%d chunks of %d MiB on %v\n", chunks, chunkBytes>>20, device)
	for _, round := range []struct {
		name   string
		worker *cuda.Stream
	}{{"warm-up", worker}, {"one stream", copier}, {"two streams", worker}} {
		fmt.Printf("%-12s ", round.name)
		got, err := sumRoots(copier, round.worker, pinned)
		if err != nil {
			return err
		}
		for i := range want {
			if !(math.Abs(got[i]/want[i]-1) <= 1e-10) {
				return fmt.Errorf("chunk %d sums to %v, not %v", i, got[i], want[i])
			}
		}
	}
	fmt.Println("every sum is right")
	return nil
}

// sumRoots returns the sum of the square roots in each chunk, and prints how long the streams took.
func sumRoots(copier, worker *cuda.Stream, pinned *cuda.Memory) ([]float64, error) {
	var events [3]*cuda.Event
	for i := range events {
		event, err := copier.Device().NewEvent(cuda.EventOptions{Timing: true})
		if err != nil {
			return nil, err
		}
		defer event.Close()
		events[i] = event
	}
	start, arrived, done := events[0], events[1], events[2]

	s := ndarray.NewScope()
	defer s.Free()
	sums := s.Eval(ndarray.Zeros(ndarray.Float64, chunks).On(worker))
	// Streams take turns on an array that one of them writes, so each chunk has its own.
	var buffers [chunks]*ndarray.Array
	for i := range buffers {
		buffers[i] = s.Own(ndarray.Empty(ndarray.Float64, length))
	}
	if err := errors.Join(s.Err(), copier.Record(start)); err != nil {
		return nil, err
	}

	// Every call in this loop queues work and returns at once. gonda would order these streams
	// without the event, since it knows which memory each uses; work that it cannot see needs one.
	for i, buffer := range buffers {
		to, err := cuda.Pointer(buffer)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(
			copier.Copy(to, pinned.At(i*chunkBytes), chunkBytes),
			copier.Record(arrived),
			worker.Wait(arrived),
			sums.Slice(i).Assign(buffer.Sqrt().Sum().On(worker)),
		); err != nil {
			return nil, err
		}
	}
	if err := worker.Record(done); err != nil {
		return nil, err
	}

	copying, err := arrived.Since(start)
	if err != nil {
		return nil, err
	}
	total, err := done.Since(start)
	if err != nil {
		return nil, err
	}
	fmt.Printf("last chunk copied after %v, and summed after %v\n", copying, total)
	return ndarray.ToSlice[float64](sums)
}
