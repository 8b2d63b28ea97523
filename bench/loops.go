package main

import (
	"github.com/gonda/gonda/ndarray"
	"github.com/gonda/gonda/ndarray/random"
)

const (
	// loopSteps is the number of steps in one call of cg or heat.
	loopSteps = 10
	heatRate  = 0.2
	neighbors = 10
)

// loopWorkloads are the inner loops of the programs in examples/, and follow loops.py.
var loopWorkloads = []workload{
	{"example/cg", f64, shapes{{200, 200}}, 0, scoped(conjugateGradients)},
	{"example/heat", f64, shapes{{384, 384}}, 0, scoped(heat)},
	{"example/kmeans", f64, shapes{{1_000_000, 8}, {16, 8}}, 0, kmeans},
	{"example/montecarlo", f32, shapes{{100_000_000}}, 0, monteCarlo},
	{"example/search", f32, shapes{{200_000, 64}, {64}}, 0, search},
}

// scoped gives each call a scope of its own, from which only the result is kept.
func scoped(loop func(s *ndarray.Scope, x []expr) *ndarray.Array) preparation {
	return func(_ *ndarray.Scope, x []expr) call {
		return func() (any, error) {
			s := ndarray.NewScope()
			defer s.Free()
			return s.Keep(loop(s, x))
		}
	}
}

var mid, low, high = ndarray.Range(1, -1), ndarray.To(-2), ndarray.From(2)

func poisson(u expr) expr {
	g := u.Pad(ndarray.PadConstant(0), 1)
	return u.Mul(4).Sub(g.Slice(low, mid)).Sub(g.Slice(high, mid)).Sub(g.Slice(mid, low)).Sub(g.Slice(mid, high))
}

func conjugateGradients(s *ndarray.Scope, b []expr) *ndarray.Array {
	x, r, p := s.Eval(ndarray.ZerosLike(b[0])), s.Eval(b[0]), s.Eval(b[0])
	var rr, next float64
	s.Run(r.Mul(r).Sum().Into(&rr))
	for range loopSteps {
		ap := poisson(p.Expr)
		alpha := ndarray.Scalar(rr).Div(p.Mul(ap).Sum())
		residual := r.Sub(alpha.Mul(ap))
		s.Run(x.Add(alpha.Mul(p)).Into(x), residual.Into(r), residual.Mul(residual).Sum().Into(&next))
		s.Assign(p, r.Add(p.Mul(next/rr)))
		rr = next
	}
	return x
}

// heat launches each step, where the example replays a graph.
func heat(s *ndarray.Scope, x []expr) *ndarray.Array {
	u, next := s.Eval(x[0]), s.Eval(x[0])
	for range loopSteps {
		centre := u.Slice(mid, mid)
		around := u.Slice(low, mid).Add(u.Slice(high, mid)).Add(u.Slice(mid, low)).Add(u.Slice(mid, high))
		s.Assign(next.Slice(mid, mid), centre.Add(around.Sub(centre.Mul(4)).Mul(heatRate)))
		u, next = next, u
	}
	return u
}

func kmeans(s *ndarray.Scope, x []expr) call {
	points, centroids, k := x[0], x[1], x[1].Shape()[0]
	previous := s.Eval(ndarray.Full(ndarray.Int64, -1, points.Shape()[0]))
	return scoped(func(s *ndarray.Scope, _ []expr) *ndarray.Array {
		labels := s.Eval(points.Slice(ndarray.All, ndarray.NewAxis).Sub(centroids).Square().Sum(2).ArgMin(1))
		var changed bool
		s.Run(labels.NotEqual(previous).Any().Into(&changed))
		sums := ndarray.ZerosLike(centroids).PlusAt(points, labels)
		sizes := labels.Bincount(ndarray.FixedLength(k)).Reshape(k, 1)
		return s.Eval(sizes.Greater(0).Where(sums.Div(sizes), centroids))
	})(s, x)
}

// The option that monteCarlo prices.
const spot, strike, drift, spread, discount = 100, 105, 0.015, 0.245, 0.956

// monteCarlo gives the payoff's mean and mean square, from as many draws as the input has elements.
func monteCarlo(_ *ndarray.Scope, x []expr) call {
	generator, draws := random.New(drawSeed), x[0].Size()
	return func() (any, error) {
		growth := generator.Normal(f32, drift, spread, draws).Exp()
		payoffs := growth.Mul(spot).Sub(strike).Maximum(0).Mul(discount).AsType(f64)
		moments := make([]float64, 2)
		return moments, ndarray.Run(payoffs.Mean().Into(&moments[0]), payoffs.Square().Mean().Into(&moments[1]))
	}
}

func normalized(x expr) expr { return x.Div(x.Norm(-1).KeepDims()) }

// search answers one query, from the host to the host.
func search(s *ndarray.Scope, x []expr) call {
	index := s.Eval(normalized(x[0]))
	var query []float32
	s.Run(x[1].Into(&query))
	return func() (any, error) {
		q, err := ndarray.FromSlice(query)
		if err != nil {
			return nil, err
		}
		defer q.Free()
		var scores []float32
		var documents []int
		best, indices := index.Matmul(normalized(q.Expr)).TopK(neighbors, 0)
		err = ndarray.Run(best.Into(&scores), indices.Into(&documents))
		return scores, err
	}
}
