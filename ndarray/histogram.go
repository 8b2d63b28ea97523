package ndarray

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/internal/layout"
)

// Histogram counts the elements that fall in each bin, and returns the bins' edges too. A bin holds
// its lower edge, and the last one its upper edge as well. Other elements, and NaN, are left out.
// The counts are int64, or have the dtype of the [BinWeights].
//
// bins is a number of equal bins, or their ascending edges as a []float64 or an operand. Equal bins
// span the [BinRange], else the elements. Histogram waits for the elements' extremes in that case,
// and for an operand of edges, to check them.
func (e Expr) Histogram(bins any, options ...BinOption) (counts, edges Expr) {
	b, err := e.binning(options)
	x, found := e, Expr{}
	switch count, equal := integerOf(bins); {
	case err != nil:
	case x.DType().Kind() == dtype.Complex:
		err = errs.New(errs.DType, "the elements are real, not %v", x.DType())
	case b.sized:
		err = errs.New(errs.Value, "MinLength and FixedLength are for Bincount")
	case equal:
		if b.bounds == nil {
			x = x.settled()
		}
		x = x.cast(inexactType(x.DType()))
		if edges, err = b.equalEdges(x, count); err == nil {
			found = x.equalBins(edges)
		}
	case b.bounds != nil:
		err = errs.New(errs.Value, "BinRange is for a number of bins, not for edges")
	default:
		if edges, err = x.givenEdges(bins); err == nil {
			found = x.searchedBins(edges)
		}
	}
	if err == nil {
		err = found.Err()
	}
	if err != nil {
		failure := e.refuse("histogram", err)
		return failure, failure
	}
	b.length = edges.Size() - 1
	inside := x.GreaterEqual(edges.Slice(0)).LogicalAnd(x.LessEqual(edges.Slice(-1)))
	d := Int64
	if b.weights != nil {
		d = b.weights.DType()
	}
	wide := totalType(d)
	if d.IsInexact() {
		wide = dtype.Promote(d, Float64)
	}
	return b.fill(found, inside, wide).cast(d), edges
}

// equalEdges returns edges of x's dtype, rounded as NumPy's are.
func (b *binning) equalEdges(x Expr, count int) (Expr, error) {
	if count < 1 || count >= layout.MaxElements {
		return Expr{}, errs.New(errs.Value, "%d is not a number of bins", count)
	}
	ends, work := b.bounds, Float64
	switch {
	case ends != nil:
	case x.Size() == 0:
		ends = []float64{0, 1}
	default:
		work = x.DType()
		if err := Run(x.extremes().Into(&ends)); err != nil {
			return Expr{}, err
		}
	}
	low, high := ends[0], ends[1]
	if low == high {
		low, high = low-0.5, high+0.5
	}
	precision, largest := floatLimits(x.DType())
	reach := max(math.Abs(low), math.Abs(high))
	if !(low <= high && max(reach, high-low) <= largest) {
		return Expr{}, errs.New(errs.Value, "the range from %v to %v is not ascending and finite in %v", low, high, x.DType())
	}
	if _, exponent := math.Frexp(reach); (high-low)/float64(count) < math.Ldexp(1, exponent-precision) {
		return Expr{}, errs.New(errs.Value, "%v cannot tell %d bins from %v to %v apart", x.DType(), count, low, high)
	}
	first, last, i := Full(work, low), Full(work, high), positions([]int{count + 1}, 0, indexType(count+1))
	edges := i.Equal(count).Where(last, i.cast(work).Mul(last.Sub(first).Div(count)).Add(first))
	return edges.cast(x.DType()), nil
}

// floatLimits returns the bits in the significand of a float dtype, and its largest value.
func floatLimits(d DType) (precision int, largest float64) {
	switch d {
	case Float16:
		return 11, 65504
	case Float32:
		return 24, math.MaxFloat32
	}
	return 53, math.MaxFloat64
}

// equalBins works out each element's bin by division, and then lets the edges correct the rounding.
func (e Expr) equalBins(edges Expr) Expr {
	count, work := edges.Size()-1, accumulatorType(e.DType())
	low, high := edges.Slice(0).cast(work), edges.Slice(-1).cast(work)
	bins := e.Sub(low).Div(high.Sub(low)).Mul(count).cast(indexType(count+1)).Clip(0, count-1)
	return bins.Sub(e.Less(edges.pick(bins))).Add(e.GreaterEqual(edges.pick(bins.Add(1)))).Minimum(count - 1)
}

func (e Expr) givenEdges(bins any) (edges Expr, err error) {
	values, onHost := bins.([]float64)
	if onHost {
		edges = uploadBeside(e, values)
	} else {
		edges = exprOf(bins).settled()
	}
	switch {
	case edges.Err() != nil:
		return edges, edges.Err()
	case edges.NDim() != 1 || edges.Size() < 2:
		return edges, errs.New(errs.Shape, "edges are a vector of at least 2, not of shape %s", layout.Format(edges.root.Shape))
	case !onHost:
		values, err = ToSlice[float64](edges)
	}
	if err == nil && (math.IsNaN(values[0]) || !slices.IsSorted(values)) { // a NaN is sorted only if first
		err = errs.New(errs.Value, "the edges do not ascend")
	}
	return edges, err
}

// searchedBins finds the last bin whose lower edge each element reaches, by a binary search.
func (e Expr) searchedBins(edges Expr) Expr {
	last := edges.Size() - 2
	bins := Zeros(indexType(2*last), e.root.Shape...)
	for step := 1 << bits.Len(uint(last)) >> 1; step > 0; step >>= 1 {
		next := bins.Add(step).Minimum(last)
		bins = e.GreaterEqual(edges.pick(next)).Where(next, bins)
	}
	return bins
}
