package main

import "github.com/gonda/gonda/ndarray"

// Each expression is written, operation for operation, as in workloads.py.

func add(x []expr) expr { return x[0].Add(x[1]) }

func addOffset(x []expr) expr { return x[0].Slice(ndarray.From(1)).Add(x[1].Slice(ndarray.To(-1))) }

func sum(axes ...int) func(x []expr) expr {
	return func(x []expr) expr { return x[0].Sum(axes...) }
}

func matmul(x []expr) expr { return x[0].Matmul(x[1]) }

func squaredSum(x []expr) expr { return x[0].Mul(x[0]).Add(x[1].Mul(x[1])) }

func squaredError(x []expr) expr {
	d := x[0].Sub(x[1])
	return d.Mul(d).Mean()
}

func blackScholes(x []expr) expr {
	s, k, t := x[0], x[1], x[2]
	cdf := func(d expr) expr {
		return d.Add(d.Mul(0.044715).Mul(d).Mul(d)).Mul(0.7978845608).Tanh().Add(1).Mul(0.5)
	}
	root := t.Sqrt().Mul(0.3)
	d1 := s.Div(k).Log().Add(t.Mul(0.065)).Div(root)
	return s.Mul(cdf(d1)).Sub(k.Mul(t.Mul(-0.02).Exp()).Mul(cdf(d1.Sub(root))))
}

func haversine(x []expr) expr {
	lat, lon := x[0], x[1]
	u, v := lat.Sub(0.7).Div(2).Sin(), lon.Sub(1.2).Div(2).Sin()
	return u.Mul(u).Add(lat.Cos().Mul(0.7648).Mul(v).Mul(v)).Sqrt().ArcSin().Mul(12742)
}

func softmax(x []expr) expr {
	e := x[0].Sub(x[0].Max(1).KeepDims()).Exp()
	return e.Div(e.Sum(1).KeepDims())
}

func standardize(axis int) func(x []expr) expr {
	return func(x []expr) expr {
		d := x[0].Sub(x[0].Mean(axis).KeepDims())
		return d.Div(d.Mul(d).Mean(axis).KeepDims().Add(1e-5).Sqrt())
	}
}

func stencil(x []expr) expr {
	a, inner, before, after := x[0], ndarray.Range(1, -1), ndarray.To(-2), ndarray.From(2)
	return a.Slice(inner, inner).
		Add(a.Slice(inner, before)).Add(a.Slice(inner, after)).
		Add(a.Slice(after, inner)).Add(a.Slice(before, inner)).Mul(0.2)
}

func nearestCentroid(x []expr) expr {
	d := x[0].Slice(ndarray.All, ndarray.NewAxis, ndarray.All).Sub(x[1].Slice(ndarray.NewAxis, ndarray.All, ndarray.All))
	return d.Mul(d).Sum(2).ArgMin(1)
}

func nbody(x []expr) expr {
	d := x[0].Slice(ndarray.NewAxis, ndarray.All, ndarray.All).Sub(x[0].Slice(ndarray.All, ndarray.NewAxis, ndarray.All))
	r2 := d.Mul(d).Sum(2).KeepDims().Add(0.01)
	return d.Div(r2.Mul(r2.Sqrt())).Sum(1)
}
