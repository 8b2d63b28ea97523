// Package ndtest checks arrays against answers from gonum or plain Go, for tests that cross-validate
// a GPU program.
package ndtest

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gonda/gonda/internal/dtype"
	"github.com/gonda/gonda/internal/errs"
	"github.com/gonda/gonda/ndarray"
)

// Tolerance lets an element be up to Absolute + Relative * |want| from the one wanted.
type Tolerance struct{ Relative, Absolute float64 }

// Mismatch is the error for elements that are out of tolerance. It names the one that is furthest out.
type Mismatch struct {
	// Count of the array's Size elements are out of tolerance.
	Count, Size int
	// Index locates the worst. Got and Want are its values, and Allowed how far apart they could have been.
	Index     []int
	Got, Want any
	Allowed   float64
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%d of %d elements differ; the worst, at %v, is %v but should be %v ± %.3g",
		m.Count, m.Size, m.Index, m.Got, m.Want, m.Allowed)
}

// TestingT is the part of *testing.T and *testing.B that [Close] uses.
type TestingT interface {
	Helper()
	Errorf(format string, args ...any)
}

// Close fails the test with the error of [Compare], if there is one, and reports whether there was none.
func Close(t TestingT, got, want any, tolerance ...Tolerance) bool {
	t.Helper()
	err := Compare(got, want, tolerance...)
	if err != nil {
		t.Errorf("%v", err)
	}
	return err == nil
}

// Compare evaluates got, an array or an expression, and returns a *[Mismatch] if it is not close to
// want. That is a mat.Matrix, a mat.CMatrix or a mat.Vector of got's shape, or a slice of numbers or
// bools in C order. NaN matches NaN, and an infinity itself.
//
// With no tolerance given, bools and integers must be equal. For float16, float32 and float64, and
// complex numbers made of them, Relative is 1e-2, 1e-5 and 1e-12. Absolute is that times the mean
// finite magnitude in want, so that an element whose terms cancel is judged by the size of the others.
func Compare(got, want any, tolerance ...Tolerance) error {
	e := ndarray.Scalar(got)
	if e.Err() != nil {
		return e.Err()
	}
	if len(tolerance) > 1 {
		return errs.New(errs.Value, "%d tolerances were given, but only one can hold", len(tolerance))
	}
	wanted, err := answerOf(want, e.Shape())
	if err != nil {
		return err
	}
	actual, err := download(e)
	if err != nil {
		return err
	}
	if len(tolerance) == 0 {
		tolerance = []Tolerance{suited(e.DType(), wanted, e.Size())}
	}
	m, worst := &Mismatch{Size: e.Size()}, 0.0
	for i := range m.Size {
		g, w := actual(i), wanted(i)
		apart, size := distance(g, w)
		allowed := tolerance[0].Absolute + tolerance[0].Relative*size
		if apart == 0 || apart <= allowed {
			continue
		}
		// Where nothing is allowed, the distance alone ranks the elements.
		if allowed > 0 {
			apart /= allowed
		}
		if m.Count++; m.Count == 1 || apart > worst {
			worst, m.Index, m.Got, m.Want, m.Allowed = apart, unravel(i, e.Shape()), g, w, allowed
		}
	}
	if m.Count > 0 {
		return m
	}
	return nil
}

func suited(d ndarray.DType, wanted elements, n int) Tolerance {
	relative := map[ndarray.DType]float64{ndarray.Float16: 1e-2, ndarray.Float32: 1e-5, ndarray.Float64: 1e-12}[d.Real()]
	mean := 0.0
	for i := range n {
		_, size := distance(0, wanted(i))
		mean += size / float64(n)
	}
	return Tolerance{relative, relative * mean}
}

// distance returns how far apart two numbers are, and the magnitude of want if that is finite.
func distance(got, want any) (apart, size float64) {
	g, _ := dtype.ScalarOf(got)
	w, _ := dtype.ScalarOf(want)
	x, y := g.Complex(), w.Complex()
	if size = cmplx.Abs(y); math.IsNaN(size) || math.IsInf(size, 0) {
		size = 0
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	switch apart = cmplx.Abs(x - y); {
	case apart == 0 && size >= 1<<53 && g.Source.IsInteger() && w.Source.IsInteger() && g.String() != w.String():
		return 1, size // a float64 cannot tell them apart
	case same(real(x), real(y)) && same(imag(x), imag(y)):
		return 0, size
	case math.IsNaN(apart):
		return math.Inf(1), size
	}
	return apart, size
}

func unravel(position int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, extent := range slices.Backward(shape) {
		index[axis], position = position%extent, position/extent
	}
	return index
}
