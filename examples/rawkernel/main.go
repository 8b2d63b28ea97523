// Rawkernel compiles a tiled matrix product written in CUDA C, launches it on arrays, and checks and
// times it against Matmul.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"log"
	"strconv"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/ndarray"
)

//go:embed matmul.cu
var code string

const (
	tile    = 16
	m, k, n = 700, 500, 600 // none is a multiple of the tile
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	stream, err := cuda.DefaultStream()
	if err != nil {
		return err
	}
	program, err := stream.Device().Compile(cuda.Source{
		Name: "matmul.cu", Code: code, Defines: map[string]string{"TILE": strconv.Itoa(tile)},
	})
	if err != nil {
		return err
	}
	defer program.Close()
	matmul, err := program.Kernel("matmul")
	if err != nil {
		return err
	}

	s := ndarray.NewScope()
	defer s.Free()
	a := s.Eval(ndarray.Arange(ndarray.Float32, m*k).Sin().Abs().Reshape(m, k))
	b := s.Eval(ndarray.Arange(ndarray.Float32, k*n).Cos().Abs().Reshape(k, n))
	got, want := s.Own(ndarray.Empty(ndarray.Float32, m, n)), s.Own(ndarray.Empty(ndarray.Float32, m, n))
	if err := s.Err(); err != nil {
		return err
	}

	// The grid follows from the shape. Each argument is checked against the kernel's parameter.
	config := cuda.LaunchConfig{Shape: got.Shape(), Block: cuda.Dim3{tile, tile}}
	raw, err := stream.Time(3, func() error { return matmul.Launch(stream, config, a, b, got, m, k, n) })
	if err != nil {
		return err
	}
	library, err := stream.Time(3, func() error { return want.Assign(a.Matmul(b)) })
	if err != nil {
		return err
	}
	fmt.Printf("(%d x %d) @ (%d x %d) on %v\n", m, k, k, n, stream.Device())
	fmt.Printf("raw kernel: %v\nMatmul:     %v\n", raw.Median, library.Median)

	relative, err := ndarray.Item[float64](got.Sub(want).Div(want).Abs().Max())
	if err != nil {
		return err
	}
	fmt.Printf("largest relative difference: %.1e\n", relative)
	if !(relative <= 1e-5) {
		return errors.New("the products differ")
	}
	return nil
}
