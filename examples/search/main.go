// Search serves top-k cosine similarity queries to many goroutines from one array of embeddings, and
// checks the answers against gonum.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

const (
	dims, k          = 64, 10
	clients, queries = 8, 8 // of each client
)

// An answer lists the nearest documents, best first.
type answer struct {
	documents []int
	scores    []float32
}

func normalized(x nd.Expr) nd.Expr { return x.Div(x.Norm(-1).KeepDims()) }

// nearest only reads the index, so any number of goroutines may call it without a lock.
func nearest(index *nd.Array, stream *cuda.Stream, query []float32) (a answer, err error) {
	q, err := nd.FromSliceOn(stream, query)
	if err != nil {
		return a, err
	}
	defer q.Free()
	scores, documents := index.Matmul(normalized(q.Expr)).On(stream).TopK(k, 0)
	err = nd.Run(scores.Into(&a.scores), documents.Into(&a.documents))
	return a, err
}

// serve gives each client its own stream, so that one waits only for its own queries.
func serve(device *cuda.Device, index *nd.Array, questions []float32) ([]answer, error) {
	answers := make([]answer, clients*queries)
	var group errgroup.Group
	for client := range clients {
		group.Go(func() error {
			stream, err := device.NewStream(cuda.StreamOptions{})
			if err != nil {
				return err
			}
			defer stream.Close()
			for i := client; i < len(answers) && err == nil; i += clients {
				answers[i], err = nearest(index, stream, questions[i*dims:][:dims])
			}
			return err
		})
	}
	return answers, group.Wait()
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
	documents := 20_000
	if device.IsGPU() {
		documents = 200_000
	}
	random := rand.New(rand.NewPCG(1, 2))
	vectors := make([]float32, (documents+clients*queries)*dims)
	for i := range vectors {
		vectors[i] = float32(random.NormFloat64())
	}
	embeddings, questions := vectors[:documents*dims], vectors[documents*dims:]

	s := nd.NewScope()
	defer s.Free()
	index := s.Own(nd.FromSlice(embeddings, documents, dims))
	s.Assign(index, normalized(index.Expr))
	if err := s.Err(); err != nil {
		return err
	}

	start := time.Now()
	answers, err := serve(device, index, questions)
	if err != nil {
		return err
	}
	fmt.Printf("%d queries from %d goroutines over %d documents in %v, compiles included\n",
		len(answers), clients, documents, time.Since(start).Round(time.Millisecond))

	var group errgroup.Group
	for i, a := range answers {
		group.Go(func() error { return check(a, questions[i*dims:][:dims], embeddings) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("every answer holds the %d nearest documents\n", k)
	return nil
}

// check compares scores rather than documents, since rounding may swap two that all but tie.
func check(a answer, query, embeddings []float32) error {
	q := blas32.Vector{N: dims, Inc: 1, Data: query}
	var scores []float64
	for embedding := range slices.Chunk(embeddings, dims) {
		e := blas32.Vector{N: dims, Inc: 1, Data: embedding}
		scores = append(scores, blas32.DDot(e, q)/math.Sqrt(blas32.DDot(e, e)*blas32.DDot(q, q)))
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(a.documents))); len(distinct) != k {
		return fmt.Errorf("%v are not %d different documents", a.documents, k)
	}
	ranked := slices.Sorted(slices.Values(scores))
	for rank, document := range a.documents {
		want := ranked[len(ranked)-1-rank]
		if !(math.Abs(scores[document]-want) < 1e-5 && math.Abs(float64(a.scores[rank])-want) < 1e-5) {
			return fmt.Errorf("document %d at rank %d scores %v, not %v", document, rank, a.scores[rank], want)
		}
	}
	return nil
}
