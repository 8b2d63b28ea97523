// Heat lets heat spread through a plate with cold edges. It captures some time steps as a graph and
// replays that, checks the result against plain Go, and draws the plate before and after.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

const (
	n                    = 384 // grid points on a side
	rate                 = 0.2 // diffusivity * dt / dx², which is stable up to 0.25
	graphSteps, launches = 50, 16
)

func main() {
	out := flag.String("o", filepath.Join(os.TempDir(), "gonda-heat.png"), "the `path` of the picture")
	flag.Parse()
	if err := run(*out); err != nil {
		log.Fatal(err)
	}
}

// step writes the next temperatures to the inside of next.
func step(stream *cuda.Stream, next, u *nd.Array) error {
	mid, low, high := nd.Range(1, -1), nd.To(-2), nd.From(2)
	centre := u.Slice(mid, mid)
	around := u.Slice(low, mid).Add(u.Slice(high, mid)).Add(u.Slice(mid, low)).Add(u.Slice(mid, high))
	return next.Slice(mid, mid).Assign(centre.Add(around.Sub(centre.Mul(4)).Mul(rate)).On(stream))
}

func run(out string) error {
	stream, err := cuda.DefaultStream()
	if err != nil {
		return err
	}

	// A ring and a bar are hot at first.
	x := nd.Linspace(nd.Float64, -1, 1, n)
	y := x.Reshape(n, 1)
	ring := x.Add(0.2).Hypot(y.Add(0.15)).Sub(0.45).Abs().Less(0.1)
	bar := x.Sub(0.15).Abs().Less(0.7).LogicalAnd(y.Sub(0.65).Abs().Less(0.15))
	s := nd.NewScope()
	defer s.Free()
	initial := s.Eval(ring.LogicalOr(bar).AsType(nd.Float64))
	u, spare := s.Eval(initial), s.Eval(initial)
	if err := s.Err(); err != nil {
		return err
	}

	// Work on the capturing stream is recorded instead of run. A replay costs the host one call.
	graph, err := stream.Capture(cuda.GraphOptions{}, func(capture *cuda.Stream) error {
		for range graphSteps / 2 {
			if err := errors.Join(step(capture, spare, u), step(capture, u, spare)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer graph.Close()
	timing, err := stream.Time(launches, func() error { return graph.Launch(stream) })
	if err != nil {
		return err
	}
	fmt.Printf("%d launches of a graph of %d steps on %v: %v a step\n", launches, graphSteps, stream.Device(), timing.Median/graphSteps)

	var start, got []float64
	if err := nd.Run(initial.Into(&start), u.Into(&got)); err != nil {
		return err
	}
	difference := floats.Distance(got, simulate(start), math.Inf(1))
	fmt.Printf("largest difference from plain Go: %.1e\n", difference)
	if difference > 1e-12 || floats.HasNaN(got) {
		return errors.New("the temperatures differ")
	}
	return draw(out, nd.Concatenate(1, initial, u))
}

func simulate(u []float64) []float64 {
	next := slices.Clone(u)
	for range launches * graphSteps {
		for row := 1; row < n-1; row++ {
			for i := row*n + 1; i < (row+1)*n-1; i++ {
				next[i] = u[i] + rate*(u[i-n]+u[i+n]+u[i-1]+u[i+1]-4*u[i])
			}
		}
		u, next = next, u
	}
	return u
}

// draw colours temperatures from 0 to 1 as a glow: black, red, yellow, white.
func draw(path string, t nd.Expr) error {
	glow := t.Mul(3)
	rgba := nd.Stack(-1, glow, glow.Sub(1), glow.Sub(2), nd.OnesLike(t)).Clip(0, 1).Mul(255).AsType(nd.Uint8)
	picture := image.NewRGBA(image.Rect(0, 0, t.Shape()[1], t.Shape()[0]))
	var file bytes.Buffer
	if err := errors.Join(nd.Run(rgba.Into(picture.Pix)), png.Encode(&file, picture)); err != nil {
		return err
	}
	fmt.Println("picture:", path)
	return os.WriteFile(path, file.Bytes(), 0o644)
}
