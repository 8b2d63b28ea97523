package dtype

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/x448/float16"

	"github.com/gonda/gonda/internal/errs"
)

// Bits is one element of any type as it lies in memory, padded with zeros. Every device and host is little-endian.
type Bits [16]byte

// Scalar is a Go number that has not been given an element type yet.
type Scalar struct {
	// Source is the dtype of the Go value it came from.
	Source DType

	integer uint64 // two's complement, for bools and integers
	number  complex128
}

// ScalarOf wraps a Go bool or number, of a named type too. It reports false for anything else.
func ScalarOf(value any) (Scalar, bool) {
	switch v := value.(type) {
	case float64:
		return Scalar{Source: Float64, number: complex(v, 0)}, true
	case int:
		return Int(v), true
	case float16.Float16:
		return Scalar{Source: Float16, number: complex(float64(v.Float32()), 0)}, true
	}
	v := reflect.ValueOf(value)
	s := Scalar{Source: byReflectKind[v.Kind()]}
	switch s.Source.Kind() {
	case Boolean:
		if v.Bool() {
			s.integer, s.number = 1, 1
		}
	case Signed:
		s.integer, s.number = uint64(v.Int()), complex(float64(v.Int()), 0)
	case Unsigned:
		s.integer, s.number = v.Uint(), complex(float64(v.Uint()), 0)
	case Float:
		s.number = complex(v.Float(), 0)
	case Complex:
		s.number = v.Complex()
	}
	return s, s.Source.Valid()
}

var byReflectKind = [reflect.UnsafePointer + 1]DType{
	reflect.Bool: Bool, reflect.Int: Int64, reflect.Uint: Uint64,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128,
}

// Int wraps an int.
func Int(v int) Scalar {
	return Scalar{Source: Int64, integer: uint64(v), number: complex(float64(v), 0)}
}

// Complex returns the value, with large integers rounded.
func (s Scalar) Complex() complex128 { return s.number }

// Float returns the value's real part, with large integers rounded.
func (s Scalar) Float() float64 { return real(s.number) }

// String formats the value for messages.
func (s Scalar) String() string {
	switch s.Source.Kind() {
	case Signed:
		return fmt.Sprint(int64(s.integer))
	case Boolean, Unsigned:
		return fmt.Sprint(s.integer)
	case Float:
		return fmt.Sprint(s.Float())
	}
	return fmt.Sprint(s.number)
}

// As converts the value as NumPy converts a Python scalar: a float is truncated toward zero for an
// integer type, while a value outside that type's range, or an imaginary part that would be lost,
// is an error.
func (s Scalar) As(d DType) (bits Bits, err error) {
	if imag(s.number) != 0 && d.Kind() != Complex && d != Bool {
		return bits, errs.New(errs.DType, "the complex scalar %v does not convert to %v", s, d)
	}
	var low, high uint64
	switch d {
	case Bool:
		if s.number != 0 {
			low = 1
		}
	case Float16:
		low = uint64(half(s.Float()).Bits())
	case Float32:
		low = uint64(math.Float32bits(float32(real(s.number))))
	case Complex64:
		low = uint64(math.Float32bits(float32(real(s.number)))) | uint64(math.Float32bits(float32(imag(s.number))))<<32
	case Float64:
		low = math.Float64bits(real(s.number))
	case Complex128:
		low, high = math.Float64bits(real(s.number)), math.Float64bits(imag(s.number))
	default:
		integer, ok := s.fit(d)
		if !ok {
			return bits, errs.New(errs.Value, "the scalar %v is out of range for %v", s, d)
		}
		low = integer & (math.MaxUint64 >> (64 - 8*d.Size()))
	}
	return *(*Bits)(unsafe.Pointer(&[2]uint64{low, high})), nil
}

// fit returns the value in two's complement, and whether the integer type d holds it.
func (s Scalar) fit(d DType) (uint64, bool) {
	integer, whole := s.integer, math.Trunc(s.Float())
	if s.Source.IsInexact() {
		switch {
		case whole >= 0 && whole < 1<<64:
			integer = uint64(whole)
		case whole < 0 && whole >= -(1<<63):
			integer = uint64(int64(whole))
		default:
			return 0, false
		}
	}
	width := 8 * d.Size()
	if whole < 0 {
		return integer, d.Kind() == Signed && int64(integer)>>(width-1) == -1
	}
	if d.Kind() == Signed {
		width--
	}
	return integer, integer>>width == 0
}

// half rounds once. Passing through float32 is harmless when that first step rounds to odd.
func half(x float64) float16.Float16 {
	narrow := float32(x)
	if wide := float64(narrow); wide != x && !math.IsNaN(x) {
		bits := math.Float32bits(narrow)
		if math.Abs(wide) > math.Abs(x) {
			bits--
		}
		narrow = math.Float32frombits(bits | 1)
	}
	return float16.Fromfloat32(narrow)
}
