package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var loopReferences = map[string]reference{
	"example/cg":         wantConjugateGradients,
	"example/heat":       wantHeat,
	"example/kmeans":     wantKmeans,
	"example/montecarlo": wantMonteCarlo,
	"example/search":     wantSearch,
}

// wantPoisson applies the five-point operator to a grid of n columns that has zeros all around it.
func wantPoisson(u []float64, n int) []float64 {
	out := floats.ScaleTo(make([]float64, len(u)), 4, u)
	couple := func(i, j int) { out[i], out[j] = out[i]-u[j], out[j]-u[i] }
	for i := range u {
		if i >= n {
			couple(i, i-n)
		}
		if i%n > 0 {
			couple(i, i-1)
		}
	}
	return out
}

func wantConjugateGradients(b []grid) []float64 {
	r := flat(b[0])
	x, p := make([]float64, len(r)), slices.Clone(r)
	for range loopSteps {
		rr, ap := floats.Dot(r, r), wantPoisson(p, b[0].RawMatrix().Cols)
		alpha := rr / floats.Dot(p, ap)
		floats.AddScaled(x, alpha, p)
		floats.AddScaled(r, -alpha, ap)
		floats.AddScaledTo(p, r, floats.Dot(r, r)/rr, p)
	}
	return x
}

func wantHeat(x []grid) []float64 {
	m, n := x[0].Dims()
	for range loopSteps {
		loss := wantPoisson(flat(x[0]), n)
		for row := 1; row < m-1; row++ {
			floats.AddScaled(x[0].RawRowView(row)[1:n-1], -heatRate, loss[row*n+1:][:n-2])
		}
	}
	return flat(x[0])
}

func wantKmeans(x []grid) []float64 {
	k, dims := x[1].Dims()
	sums, sizes := mat.NewDense(k, dims, nil), make([]float64, k)
	for i, label := range wantNearestCentroid(x) {
		floats.Add(sums.RawRowView(int(label)), x[0].RawRowView(i))
		sizes[int(label)]++
	}
	for label, size := range sizes {
		if size > 0 {
			floats.ScaleTo(x[1].RawRowView(label), 1/size, sums.RawRowView(label))
		}
	}
	return flat(x[1])
}

func wantMonteCarlo(x []grid) []float64 {
	var payoffs []float64
	for _, z := range firstDraws(x) {
		payoffs = append(payoffs, max(spot*math.Exp(drift+spread*z)-strike, 0)*discount)
	}
	n := float64(len(payoffs))
	return []float64{floats.Sum(payoffs) / n, floats.Dot(payoffs, payoffs) / n}
}

func wantSearch(x []grid) []float64 {
	query := flat(x[1])
	scores := byRow(func(row []float64) float64 { return floats.Dot(row, query) / norm(row) / norm(query) })(x)
	slices.Sort(scores)
	slices.Reverse(scores)
	return scores[:neighbors]
}
