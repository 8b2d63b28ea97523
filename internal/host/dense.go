package host

import (
	"math/cmplx"
	"unsafe"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/dtype"
)

// A deviceArray is numbers in device memory, as a library routine sees them.
type deviceArray struct {
	bytes []byte
	dtype dtype.DType
}

// A strayAddress is a panic that [device.execute] turns into a fault.
type strayAddress uintptr

func (a strayAddress) Addr() uintptr { return uintptr(a) }

// array is for a running operation, which it ends unless the elements are aligned and allocated.
func (a *addressSpace) array(p driver.Ptr, d dtype.DType, count int) deviceArray {
	bytes, err := a.span(p, count*d.Size())
	if err != nil || p%driver.Ptr(d.Size()) != 0 {
		panic(strayAddress(p))
	}
	return deviceArray{bytes, d}
}

func (a deviceArray) len() int { return len(a.bytes) / a.dtype.Size() }

func typed[T any](a deviceArray) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(a.bytes))), a.len())
}

func (a deviceArray) at(i int) complex128 {
	switch a.dtype {
	case dtype.Int32:
		return complex(float64(typed[int32](a)[i]), 0)
	case dtype.Int64:
		return complex(float64(typed[int64](a)[i]), 0)
	case dtype.Float32:
		return complex(float64(typed[float32](a)[i]), 0)
	case dtype.Float64:
		return complex(typed[float64](a)[i], 0)
	case dtype.Complex64:
		return complex128(typed[complex64](a)[i])
	}
	return typed[complex128](a)[i]
}

func (a deviceArray) set(i int, z complex128) {
	switch a.dtype {
	case dtype.Int32:
		typed[int32](a)[i] = int32(real(z))
	case dtype.Int64:
		typed[int64](a)[i] = int64(real(z))
	case dtype.Float32:
		typed[float32](a)[i] = float32(real(z))
	case dtype.Float64:
		typed[float64](a)[i] = real(z)
	case dtype.Complex64:
		typed[complex64](a)[i] = complex64(z)
	default:
		typed[complex128](a)[i] = z
	}
}

// wide is the numbers that the routines compute in.
type wide interface{ float64 | complex128 }

func widened[T wide](x T) complex128 {
	if x, ok := any(x).(float64); ok {
		return complex(x, 0)
	}
	return any(x).(complex128)
}

func narrowed[T wide](z complex128) T {
	if x, ok := any(real(z)).(T); ok {
		return x
	}
	return any(z).(T)
}

func load[T wide](from deviceArray) []T {
	values := make([]T, from.len())
	for i := range values {
		values[i] = narrowed[T](from.at(i))
	}
	return values
}

func store[T wide](to deviceArray, values []T) {
	for i, x := range values {
		to.set(i, widened(x))
	}
}

// A dense matrix is row-major, as gonum wants it.
type dense[T wide] struct {
	rows, columns int
	data          []T
}

func newDense[T wide](rows, columns int) dense[T] {
	return dense[T]{rows, columns, make([]T, rows*columns)}
}

// loadDense and store convert from and to column-major order.
func loadDense[T wide](from deviceArray, rows int) dense[T] {
	m := newDense[T](rows, from.len()/rows)
	for i := range m.data {
		*m.at(i%rows, i/rows) = narrowed[T](from.at(i))
	}
	return m
}

func (m dense[T]) store(to deviceArray) {
	for i := range m.data {
		to.set(i, widened(*m.at(i%m.rows, i/m.rows)))
	}
}

func (m dense[T]) at(row, column int) *T { return &m.data[row*m.columns+column] }

func (m dense[T]) swapRows(i, j int) {
	for column := range m.columns {
		*m.at(i, column), *m.at(j, column) = *m.at(j, column), *m.at(i, column)
	}
}

func (m dense[T]) adjoint() dense[T] {
	a := newDense[T](m.columns, m.rows)
	for i, x := range m.data {
		*a.at(i%m.columns, i/m.columns) = narrowed[T](cmplx.Conj(widened(x)))
	}
	return a
}

// mirrorLower makes m the Hermitian matrix that has its lower triangle.
func (m dense[T]) mirrorLower() {
	for i := range m.rows {
		for j := range i {
			*m.at(j, i) = narrowed[T](cmplx.Conj(widened(*m.at(i, j))))
		}
		*m.at(i, i) = narrowed[T](complex(real(widened(*m.at(i, i))), 0))
	}
}
