// Pca standardises some data, finds its principal components and projects it onto the first few,
// and checks the results against gonum's stat.PC.
package main

import (
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/linalg"
	"github.com/gonda/gonda/ndarray/ndtest"
	"github.com/gonda/gonda/ndarray/random"
)

const samples, features, kept = 10_000, 40, 3

// pca returns the variances along the first components, and the samples' coordinates along them.
func pca(x nd.Expr) (variances, scores nd.Expr) {
	z := x.Sub(x.Mean(0)).Div(x.StdDDOF(1, 0))
	values, vectors := linalg.Eigh(z.T().Matmul(z).Div(samples - 1))
	components := vectors.Flip(1).Slice(nd.All, nd.To(kept)) // Eigh puts the largest last
	return values.Flip().Slice(nd.To(kept)), z.Matmul(components)
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s := nd.NewScope()
	defer s.Free()

	// A few hidden causes of different strengths, seen through many noisy features.
	g := random.New(1)
	causes := g.Normal(nd.Float64, 0, nd.Arange(nd.Float64, 1, kept+1), samples, kept)
	x := s.Eval(causes.Matmul(g.StandardNormal(nd.Float64, kept, features)).Add(g.Normal(nd.Float64, 10, 1, samples, features)))

	var variances, scores *nd.Array
	v, projected := pca(x.Expr)
	s.Run(v.Into(&variances), projected.Into(&scores))
	if s.Err() != nil {
		return s.Err()
	}
	fmt.Printf("%d samples of %d features: the first components have variances %v\n", samples, features, variances)

	data, err := nd.ToDense(x)
	if err != nil {
		return err
	}
	wantVariances, wantScores, err := pcaWithGonum(data)
	if err != nil {
		return err
	}
	// A component's sign is arbitrary, so each is turned to agree with gonum's on the first sample.
	first, err := nd.FromSlice(wantScores.RawRowView(0))
	if err != nil {
		return err
	}
	defer first.Free()
	aligned := scores.Mul(scores.Slice(0).Mul(first).Sign())
	if err := errors.Join(ndtest.Compare(variances, wantVariances), ndtest.Compare(aligned, wantScores)); err != nil {
		return err
	}
	fmt.Println("the variances and the projection agree with gonum's")
	return nil
}

func pcaWithGonum(data *mat.Dense) (variances []float64, scores *mat.Dense, err error) {
	for j := range features {
		mean, deviation := stat.MeanStdDev(mat.Col(nil, j, data), nil)
		for i := range samples {
			data.Set(i, j, (data.At(i, j)-mean)/deviation)
		}
	}
	var pc stat.PC
	if !pc.PrincipalComponents(data, nil) {
		return nil, nil, errors.New("gonum's decomposition failed")
	}
	var vectors mat.Dense
	pc.VectorsTo(&vectors)
	scores = new(mat.Dense)
	scores.Mul(data, vectors.Slice(0, features, 0, kept))
	return pc.VarsTo(nil)[:kept], scores, nil
}
