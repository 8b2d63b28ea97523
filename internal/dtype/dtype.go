// Package dtype describes the element types of arrays and NumPy 2's rules for combining them.
package dtype

import (
	"reflect"

	"github.com/x448/float16"
)

// DType is an element type. The zero value is no type.
type DType uint8

// The element types, in NumPy's order of promotion.
const (
	Invalid DType = iota
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	Float32
	Float64
	Complex64
	Complex128
)

// Kind is a family of types, written as NumPy's kind letter.
type Kind byte

// The kinds.
const (
	Boolean  Kind = 'b'
	Signed   Kind = 'i'
	Unsigned Kind = 'u'
	Float    Kind = 'f'
	Complex  Kind = 'c'
)

type description struct {
	name, cName string
	kind        Kind
	goType      reflect.Type
	size        int
}

var table = [...]description{
	Invalid:    {name: "invalid"},
	Bool:       {"bool", "bool", Boolean, reflect.TypeFor[bool](), 1},
	Int8:       {"int8", "signed char", Signed, reflect.TypeFor[int8](), 1},
	Uint8:      {"uint8", "unsigned char", Unsigned, reflect.TypeFor[uint8](), 1},
	Int16:      {"int16", "short", Signed, reflect.TypeFor[int16](), 2},
	Uint16:     {"uint16", "unsigned short", Unsigned, reflect.TypeFor[uint16](), 2},
	Int32:      {"int32", "int", Signed, reflect.TypeFor[int32](), 4},
	Uint32:     {"uint32", "unsigned int", Unsigned, reflect.TypeFor[uint32](), 4},
	Int64:      {"int64", "long long", Signed, reflect.TypeFor[int64](), 8},
	Uint64:     {"uint64", "unsigned long long", Unsigned, reflect.TypeFor[uint64](), 8},
	Float16:    {"float16", "float16", Float, reflect.TypeFor[float16.Float16](), 2},
	Float32:    {"float32", "float", Float, reflect.TypeFor[float32](), 4},
	Float64:    {"float64", "double", Float, reflect.TypeFor[float64](), 8},
	Complex64:  {"complex64", "complex<float>", Complex, reflect.TypeFor[complex64](), 8},
	Complex128: {"complex128", "complex<double>", Complex, reflect.TypeFor[complex128](), 16},
}

// All lists every valid type in order of promotion.
var All = []DType{
	Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float16, Float32, Float64, Complex64, Complex128,
}

// Valid reports whether d is one of the 14 element types.
func (d DType) Valid() bool { return d > Invalid && d <= Complex128 }

func (d DType) describe() *description {
	if !d.Valid() {
		d = Invalid
	}
	return &table[d]
}

// String returns NumPy's name for the type.
func (d DType) String() string { return d.describe().name }

// CName returns the type's name in kernel source.
func (d DType) CName() string { return d.describe().cName }

// Size returns the bytes that one element takes.
func (d DType) Size() int { return d.describe().size }

// Kind returns the type's family.
func (d DType) Kind() Kind { return d.describe().kind }

// IsInteger reports whether the type is a signed or unsigned integer.
func (d DType) IsInteger() bool { return d.Kind() == Signed || d.Kind() == Unsigned }

// IsInexact reports whether the type is a float or a complex number.
func (d DType) IsInexact() bool { return d.Kind() == Float || d.Kind() == Complex }

// Real returns the type of a complex number's parts, and any other type unchanged.
func (d DType) Real() DType {
	switch d {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return d
}

// Element is the set of Go types that arrays hold. An int is an int64, and a uint a uint64.
type Element interface {
	bool | int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 |
		float16.Float16 | float32 | float64 | complex64 | complex128
}

// For returns the dtype of the Go type T.
func For[T Element]() DType { return OfType(reflect.TypeFor[T]()) }

// OfType returns the dtype of a Go type, or Invalid if it has none.
func OfType(t reflect.Type) DType { return byGoType[t] }

var byGoType = func() map[reflect.Type]DType {
	types := map[reflect.Type]DType{reflect.TypeFor[int](): Int64, reflect.TypeFor[uint](): Uint64}
	for _, d := range All {
		types[table[d].goType] = d
	}
	return types
}()

// Named returns the type that NumPy calls name, or Invalid.
func Named(name string) DType {
	for _, d := range All {
		if table[d].name == name {
			return d
		}
	}
	return Invalid
}
