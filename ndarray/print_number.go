package ndarray

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/gonda/gonda/internal/dtype"
)

// printPrecision is the most decimals that an element of an array shows.
const printPrecision = 8

// From these magnitudes on, NumPy prints with an exponent.
var exponentFrom = map[DType]struct{ inArray, alone float64 }{
	Float16: {1e3, 1e3}, Float32: {1e6, 1e6}, Float64: {1e8, 1e16},
}

// formatElements gives every value a word of the same width.
func formatElements(values []dtype.Scalar, d DType) []string {
	words := make([]string, len(values))
	if !d.IsInexact() {
		width := 0
		if d == Bool {
			width = len("False")
		}
		for i, value := range values {
			words[i] = formatScalar(value, d)
			width = max(width, len(words[i]))
		}
		for i, word := range words {
			words[i] = fmt.Sprintf("%*s", width, word)
		}
		return words
	}
	reals, imags := make([]float64, len(values)), make([]float64, len(values))
	for i, value := range values {
		reals[i], imags[i] = real(value.Complex()), imag(value.Complex())
	}
	words = formatFloats(reals, d.Real(), "")
	if d.Kind() == dtype.Complex {
		for i, word := range formatFloats(imags, d.Real(), "+") {
			digits := strings.TrimRight(word, " ")
			words[i] += digits + "j" + word[len(digits):]
		}
	}
	return words
}

// A numeral is a number's text in pieces. Only a finite number has a point, and so a fraction.
type numeral struct {
	whole, fraction, exponent string
	finite                    bool
}

func numeralOf(text, plus string) numeral {
	if text[0] != '-' {
		text = plus + text
	}
	mantissa, exponent, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	return numeral{whole, fraction, exponent, !strings.Contains(text, "n")}
}

// formatFloats lines numbers up on their points. plus goes before those that are not negative.
func formatFloats(values []float64, d DType, plus string) []string {
	verb := notationFor(values, d)
	numerals := make([]numeral, len(values))
	var wholes, fractions, exponents, specials int // the widest of each
	for i, x := range values {
		n := numeralOf(shortestText(x, d, verb), plus)
		if len(n.fraction) > printPrecision {
			n = numeralOf(strconv.FormatFloat(x, verb, printPrecision, 64), plus)
			n.fraction = strings.TrimRight(n.fraction, "0")
		}
		if numerals[i] = n; n.finite {
			wholes, fractions, exponents = max(wholes, len(n.whole)), max(fractions, len(n.fraction)), max(exponents, len(n.exponent))
		} else {
			specials = max(specials, len(n.whole))
		}
	}
	words := make([]string, len(values))
	width := wholes + 1 + fractions
	if verb == 'e' {
		width += 1 + exponents
	}
	for i, n := range numerals {
		switch {
		case !n.finite:
			words[i] = n.whole
		case verb == 'f':
			words[i] = fmt.Sprintf("%s.%-*s", n.whole, fractions, n.fraction)
		default:
			if len(n.fraction) < fractions {
				n = numeralOf(strconv.FormatFloat(values[i], verb, fractions, 64), plus)
			}
			words[i] = fmt.Sprintf("%s.%se%c%0*s", n.whole, n.fraction, n.exponent[0], exponents-1, n.exponent[1:])
		}
		words[i] = fmt.Sprintf("%*s", max(width, specials), words[i])
	}
	return words
}

// notationFor returns 'e' for numbers that are large, small or far apart, and otherwise 'f'.
func notationFor(values []float64, d DType) byte {
	least, most := math.Inf(1), 0.0
	for _, x := range values {
		if x = math.Abs(x); x > 0 && !math.IsInf(x, 1) {
			least, most = min(least, x), max(most, x)
		}
	}
	if most >= exponentFrom[d].inArray || least < rounded(1e-4, d) || rounded(most/least, d) > 1000 {
		return 'e'
	}
	return 'f'
}

// rounded returns the value of a float dtype that is nearest to x.
func rounded(x float64, d DType) float64 {
	switch d {
	case Float16:
		return float64(float16.Fromfloat32(float32(x)).Float32())
	case Float32:
		return float64(float32(x))
	}
	return x
}

// shortestText writes the fewest digits that tell x from the other values of its dtype.
func shortestText(x float64, d DType, verb byte) string {
	switch {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case d != Float64:
		x = shortestNear(x, d)
	}
	return strconv.FormatFloat(x, verb, -1, 64)
}

// shortestNear returns the number with the fewest digits that rounds to x in a narrow dtype.
func shortestNear(x float64, d DType) float64 {
	// The numbers that round to a power of two are centred an eighth of a unit beyond it.
	centre := x * (1 + 0x1p-26)
	if d == Float16 {
		centre = x * (1 + 0x1p-13)
	}
	for decimals := range 9 {
		for _, near := range []float64{x, centre} {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(near, 'e', decimals, 64), 64)
			if rounded(short, d) == x {
				return short
			}
		}
	}
	return x
}

// formatScalar writes a value that stands alone, as Python does.
func formatScalar(value dtype.Scalar, d DType) string {
	part := func(x float64) string {
		if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= exponentFrom[d.Real()].alone) {
			return shortestText(x, d.Real(), 'e')
		}
		return shortestText(x, d.Real(), 'f')
	}
	re, im := real(value.Complex()), imag(value.Complex())
	switch {
	case d == Bool && re != 0:
		return "True"
	case d == Bool:
		return "False"
	case d.IsInteger():
		return value.String()
	case d.Kind() == dtype.Float && strings.ContainsAny(part(re), ".en"):
		return part(re)
	case d.Kind() == dtype.Float:
		return part(re) + ".0"
	case re == 0 && !math.Signbit(re):
		return part(im) + "j"
	case part(im)[0] == '-':
		return "(" + part(re) + part(im) + "j)"
	}
	return "(" + part(re) + "+" + part(im) + "j)"
}
