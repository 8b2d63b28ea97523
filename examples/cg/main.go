// Cg solves Poisson's equation on a square grid by conjugate gradients, without ever forming the
// matrix, and checks the solution against gonum's banded Cholesky factorisation.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gonda/gonda/cuda"
	nd "github.com/gonda/gonda/ndarray"
)

const n = 200 // grid points on a side

// poisson applies the five-point operator to a grid that has zeros all around it.
func poisson(u nd.Expr) nd.Expr {
	g, mid, low, high := u.Pad(nd.PadConstant(0), 1), nd.Range(1, -1), nd.To(-2), nd.From(2)
	return u.Mul(4).Sub(g.Slice(low, mid)).Sub(g.Slice(high, mid)).Sub(g.Slice(mid, low)).Sub(g.Slice(mid, high))
}

// solve finds x such that poisson(x) = b. The comments give the same in NumPy.
func solve(b nd.Expr, tolerance float64) (x *nd.Array, steps int, err error) {
	s := nd.NewScope()
	defer s.Free()
	x, r, p := s.Eval(nd.ZerosLike(b)), s.Eval(b), s.Eval(b)
	var rr, next float64
	s.Run(r.Mul(r).Sum().Into(&rr))

	for goal := rr * tolerance * tolerance; rr > goal && s.Err() == nil; steps++ {
		if steps == b.Size() {
			return nil, steps, errors.New("conjugate gradients did not converge")
		}
		ap := poisson(p.Expr)                       // ap = poisson(p)
		alpha := nd.Scalar(rr).Div(p.Mul(ap).Sum()) // alpha = rr / (p * ap).sum()
		residual := r.Sub(alpha.Mul(ap))
		s.Run(
			x.Add(alpha.Mul(p)).Into(x),              // x += alpha * p
			residual.Into(r),                         // r -= alpha * ap
			residual.Mul(residual).Sum().Into(&next), // next = (r * r).sum()
		)
		s.Assign(p, r.Add(p.Mul(next/rr))) // p = r + next / rr * p
		rr = next
	}
	x, err = s.Keep(x)
	return x, steps, err
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	// The charge density: a positive bump and a weaker negative one.
	axis := nd.Linspace(nd.Float64, 0, 1, n)
	bump := func(y, x float64) nd.Expr {
		return axis.Sub(y).Square().Reshape(n, 1).Add(axis.Sub(x).Square()).Mul(-100).Exp()
	}
	b := bump(0.3, 0.4).Sub(bump(0.7, 0.8).Mul(0.5))

	start, before := time.Now(), cuda.Stats()
	x, steps, err := solve(b, 1e-10)
	if err != nil {
		return err
	}
	defer x.Free()
	fmt.Printf("%d unknowns: %d steps and %d launches in %v, compiles included\n",
		n*n, steps, cuda.Stats().Launches-before.Launches, time.Since(start).Round(time.Millisecond))

	var got, density []float64
	if err := nd.Run(x.Into(&got), b.Into(&density)); err != nil {
		return err
	}
	want, err := solveDirectly(density)
	if err != nil {
		return err
	}
	relative := floats.Distance(got, want, 2) / floats.Norm(want, 2)
	fmt.Printf("relative distance from gonum's solution: %.1e\n", relative)
	if relative > 1e-8 || math.IsNaN(relative) {
		return errors.New("the solutions differ")
	}
	return nil
}

func solveDirectly(b []float64) ([]float64, error) {
	a := mat.NewSymBandDense(n*n, n, nil)
	for i := range n * n {
		a.SetSymBand(i, i, 4)
		if i%n < n-1 {
			a.SetSymBand(i, i+1, -1)
		}
		if i+n < n*n {
			a.SetSymBand(i, i+n, -1)
		}
	}
	var cholesky mat.BandCholesky
	if !cholesky.Factorize(a) {
		return nil, errors.New("the matrix is not positive definite")
	}
	var x mat.VecDense
	err := cholesky.SolveVecTo(&x, mat.NewVecDense(n*n, b))
	return x.RawVector().Data, err
}
