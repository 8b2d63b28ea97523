// Backproject is a small CT scanner. It measures an object from many angles, rebuilds it by filtered
// back-projection through a texture, checks the result against the object, and draws the two.
package main

import (
	"bytes"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

//go:embed backproject.cu
var code string

// Lengths count pixels. The detectors are a pixel apart, and span the image's diagonal.
const n, angles, detectors = 256, 400, 368

// The object is a sum of discs, each given by x, y, radius and density.
var discs = []float32{
	0, 0, 115, 0.9,
	0, 0, 105, -0.6,
	-40, -30, 32, 0.3,
	45, -20, 22, -0.25,
	10, 55, 18, 0.5,
	-45, 50, 6, 0.6,
	20, -70, 3, 0.7,
}

func main() {
	out := flag.String("o", filepath.Join(os.TempDir(), "gonda-backproject.png"), "the `path` of the picture")
	flag.Parse()
	if err := run(*out); err != nil {
		log.Fatal(err)
	}
}

// centred returns count positions, a pixel apart, around zero.
func centred(count int) nd.Expr { return nd.Arange(nd.Float32, count).Sub(float64(count-1) / 2) }

// rampFilter is the matrix that convolves a row of the sinogram with the Ram-Lak filter.
func rampFilter() nd.Expr {
	gap := centred(detectors).Sub(centred(detectors).Reshape(-1, 1))
	return gap.Equal(0).Where(0.25, gap.Remainder(2).Neg().Div(gap.Mul(math.Pi).Square()))
}

func run(out string) error {
	s := nd.NewScope()
	defer s.Free()
	// The discs lie along the first axis of each expression, until a sum removes it.
	disc := s.Own(nd.FromSlice(discs)).Reshape(-1, 4, 1, 1).Unstack(1)
	if err := s.Err(); err != nil {
		return err
	}
	x, y, radius, density := disc[0], disc[1], disc[2], disc[3]
	distance := centred(n).Sub(x).Hypot(centred(n).Reshape(n, 1).Sub(y))
	covered := radius.Sub(distance).Add(0.5).Clip(0, 1) // the share of each pixel
	object := s.Eval(density.Mul(covered).Sum(0))

	// A ray measures each disc's density times the length of its chord.
	angle := nd.LinspaceOpen(nd.Float32, 0, math.Pi, angles).Reshape(angles, 1)
	miss := centred(detectors).Sub(x.Mul(angle.Cos())).Sub(y.Mul(angle.Sin()))
	sinogram := radius.Square().Sub(miss.Square()).Maximum(0).Sqrt().Mul(2).Mul(density).Sum(0)

	filtered := s.Eval(sinogram.Matmul(rampFilter()))
	directions := s.Eval(nd.Concatenate(1, angle.Cos(), angle.Sin()))
	rebuilt := s.Own(nd.Empty(nd.Float32, n, n))
	if err := s.Err(); err != nil {
		return err
	}
	if err := backproject(rebuilt, filtered, directions); err != nil {
		return err
	}

	// What difference there is lies at the discs' edges, which no finite scan keeps sharp.
	relative, err := nd.Item[float64](rebuilt.Sub(object).Norm().Div(object.Norm()))
	if err != nil {
		return err
	}
	fmt.Printf("%d x %d pixels from %d angles: %.1f%% away from the object\n", n, n, angles, 100*relative)
	if !(relative <= 0.05) {
		return errors.New("the image is not the object")
	}
	return draw(out, nd.Concatenate(1, object, rebuilt))
}

func backproject(rebuilt, sinogram, directions *nd.Array) error {
	stream, err := cuda.DefaultStream()
	if err != nil {
		return err
	}
	program, err := stream.Device().Compile(cuda.Source{Name: "backproject.cu", Code: code})
	if err != nil {
		return err
	}
	defer program.Close()
	kernel, err := program.Kernel("backproject")
	if err != nil {
		return err
	}

	format := cuda.TexelFormat{DType: cuda.Float32, Shape: sinogram.Shape()}
	texture, err := stream.Device().NewTexture(format, cuda.Sampling{Linear: true})
	if err != nil {
		return err
	}
	defer texture.Close()
	if err := stream.CopyToTexels(texture.Array(), cuda.Box{}, sinogram); err != nil {
		return err
	}
	return kernel.Launch(stream, cuda.LaunchConfig{Shape: rebuilt.Shape()}, texture, directions, angles, detectors, rebuilt, n)
}

func draw(path string, density nd.Expr) error {
	grey := density.Clip(0, 1).Mul(255).AsType(nd.Uint8)
	picture := image.NewGray(image.Rect(0, 0, grey.Shape()[1], grey.Shape()[0]))
	var file bytes.Buffer
	if err := errors.Join(nd.Run(grey.Into(picture.Pix)), png.Encode(&file, picture)); err != nil {
		return err
	}
	fmt.Println("picture:", path)
	return os.WriteFile(path, file.Bytes(), 0o644)
}
