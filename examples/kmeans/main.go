// Kmeans clusters points by Lloyd's algorithm until no centroid moves, and checks the clusters
// against the same algorithm in plain Go.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

const (
	k, dims  = 16, 8
	maxSteps = 500
)

type clustering struct {
	centroids []float64
	labels    []int
	steps     int
}

// cluster starts from the first k points. The comments give the same in NumPy.
func cluster(data []float64) (c clustering, err error) {
	s := nd.NewScope()
	defer s.Free()
	x := s.Own(nd.FromSlice(data, len(data)/dims, dims))
	centroids, labels := s.Eval(x.Slice(nd.To(k))), s.Eval(nd.Full(nd.Int64, -1, len(data)/dims))

	for changed := true; changed && s.Err() == nil; c.steps++ {
		if c.steps == maxSteps {
			return c, errors.New("k-means did not converge")
		}
		// labels = ((x[:, None] - centroids)**2).sum(2).argmin(1), with no array of distances
		previous := labels
		labels = s.Eval(x.Slice(nd.All, nd.NewAxis).Sub(centroids).Square().Sum(2).ArgMin(1))
		s.Run(labels.NotEqual(previous).Any().Into(&changed))
		previous.Free()

		sums := nd.Zeros(nd.Float64, k, dims).PlusAt(x, labels)                 // np.add.at(sums, labels, x)
		sizes := labels.Bincount(nd.FixedLength(k)).Reshape(k, 1)               // np.bincount(labels, minlength=k)
		s.Assign(centroids, sizes.Greater(0).Where(sums.Div(sizes), centroids)) // an empty cluster stays put
	}
	s.Run(centroids.Into(&c.centroids), labels.Into(&c.labels))
	return c, s.Err()
}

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
	n := 50_000
	if device.IsGPU() {
		n = 1_000_000
	}
	data := blobs(n)

	start, before := time.Now(), cuda.Stats()
	got, err := cluster(data)
	if err != nil {
		return err
	}
	fmt.Printf("%d points: %d steps and %d launches in %v, compiles included\n",
		n, got.steps, cuda.Stats().Launches-before.Launches, time.Since(start).Round(time.Millisecond))

	start = time.Now()
	want := clusterInGo(data)
	fmt.Printf("plain Go: %d steps in %v\n", want.steps, time.Since(start).Round(time.Millisecond))
	if !slices.Equal(got.labels, want.labels) || !floats.EqualApprox(got.centroids, want.centroids, 1e-9) {
		return errors.New("the clusters differ")
	}
	fmt.Println("the labels and the centroids agree")
	return nil
}

// blobs scatters n points around k centres, taking the centres in turn.
func blobs(n int) []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	centres, data := make([]float64, k*dims), make([]float64, n*dims)
	for i := range centres {
		centres[i] = 6 * random.Float64()
	}
	for i := range data {
		data[i] = centres[i%len(centres)] + random.NormFloat64()
	}
	return data
}

func clusterInGo(data []float64) clustering {
	c := clustering{centroids: slices.Clone(data[:k*dims]), labels: slices.Repeat([]int{-1}, len(data)/dims)}
	for changed := true; changed && c.steps < maxSteps; c.steps++ {
		changed = false
		var sums [k][dims]float64
		var sizes [k]float64
		for i, previous := range c.labels {
			point := data[i*dims:][:dims]
			label := nearestInGo(point, c.centroids)
			c.labels[i], changed = label, changed || label != previous
			floats.Add(sums[label][:], point)
			sizes[label]++
		}
		for label, size := range sizes {
			if size > 0 {
				floats.ScaleTo(c.centroids[label*dims:][:dims], 1/size, sums[label][:])
			}
		}
	}
	return c
}

func nearestInGo(point, centroids []float64) (nearest int) {
	least := math.Inf(1)
	for label := range k {
		distance := 0.0
		for axis, centre := range centroids[label*dims:][:dims] {
			distance += (point[axis] - centre) * (point[axis] - centre)
		}
		if distance < least {
			nearest, least = label, distance
		}
	}
	return nearest
}
