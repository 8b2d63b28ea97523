// Montecarlo prices a European call option from random draws that are never stored, and checks the
// price against the formula of Black and Scholes.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/random"
)

const spot, strike, rate, volatility, years = 100.0, 105.0, 0.03, 0.2, 1.5

var (
	spread   = volatility * math.Sqrt(years)
	discount = math.Exp(-rate * years)
)

// payoffs returns what the option is worth today on each of n paths.
func payoffs(g *random.Generator, n int) nd.Expr {
	growth := g.Normal(nd.Float32, rate*years-spread*spread/2, spread, n).Exp()
	return growth.Mul(spot).Sub(strike).Maximum(0).Mul(discount).AsType(nd.Float64)
}

func blackScholes() float64 {
	d := (math.Log(spot/strike)+rate*years)/spread + spread/2
	return spot*distuv.UnitNormal.CDF(d) - strike*discount*distuv.UnitNormal.CDF(d-spread)
}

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
	n := 10_000_000
	if stream.Device().IsGPU() {
		n = 1_000_000_000
	}

	var price, meanSquare float64
	values := payoffs(random.New(2024), n)
	results := []nd.Result{values.Mean().Into(&price), values.Square().Mean().Into(&meanSquare)}
	explanation, err := nd.Explain(results...)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := nd.Run(results...); err != nil {
		return err
	}
	fmt.Printf("%d paths in %v, compiles included, with %d bytes of temporaries\n",
		n, time.Since(start).Round(time.Millisecond), explanation.TemporaryBytes)

	want, standardError := blackScholes(), math.Sqrt((meanSquare-price*price)/float64(n))
	fmt.Printf("price %.5f ± %.5f; Black-Scholes gives %.5f\n", price, standardError, want)
	switch {
	case math.Abs(price-want) > 4*standardError || math.IsNaN(standardError):
		return errors.New("the prices differ by more than four standard errors")
	case explanation.TemporaryBytes >= n:
		return errors.New("the draws were stored")
	}
	return nil
}
