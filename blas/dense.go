package blas

import (
	"runtime"
	"sync"

	"gonum.org/v1/gonum/blas"

	"github.com/gonda/gonda/cuda"
	"github.com/gonda/gonda/internal/dtype"
)

type number interface {
	float32 | float64 | complex64 | complex128
}

func isComplex[T number]() bool { return dtype.For[T]().Kind() == dtype.Complex }

func conjugate[T number](x T) T {
	switch z := any(&x).(type) {
	case *complex64:
		*z = complex(real(*z), -imag(*z))
	case *complex128:
		*z = complex(real(*z), -imag(*z))
	}
	return x
}

func realPart[T number](x T) T {
	switch z := any(&x).(type) {
	case *complex64:
		*z = complex(real(*z), 0)
	case *complex128:
		*z = complex(real(*z), 0)
	}
	return x
}

// dense is one of gonum's row-major matrices. Its extents are those it has after the transposition.
type dense[T number] struct {
	data          []T
	stride        int
	rows, columns int
	transpose     blas.Transpose
}

func plain[T number](data []T, stride, rows, columns int) dense[T] {
	return dense[T]{data, stride, rows, columns, blas.NoTrans}
}

func (m dense[T]) transposed() bool { return m.transpose != blas.NoTrans }

// lines returns the number and the length of the rows in memory.
func (m dense[T]) lines() (count, length int) {
	if m.transposed() {
		return m.columns, m.rows
	}
	return m.rows, m.columns
}

func (m dense[T]) line(i int) []T {
	_, length := m.lines()
	return m.data[i*m.stride:][:length]
}

// valid reports whether gonum would take a matrix that is not empty.
func (m dense[T]) valid() bool {
	count, length := m.lines()
	return (m.transpose == blas.NoTrans || m.transpose == blas.Trans || m.transpose == blas.ConjTrans) &&
		m.stride >= length && len(m.data) >= length && (len(m.data)-length)/m.stride >= count-1
}

// A span is a run of rows or columns.
type span struct{ first, count int }

func (m dense[T]) block(rows, columns span) dense[T] {
	m.rows, m.columns = rows.count, columns.count
	if m.transposed() {
		rows, columns = columns, rows
	}
	m.data = m.data[rows.first*m.stride+columns.first:]
	return m
}

// upload sends the lines with no gaps between them. The gaps are never read: they may be another goroutine's.
func (m dense[T]) upload(s *cuda.Stream, to *cuda.Memory) error {
	count, length := m.lines()
	conjugated := m.transpose == blas.ConjTrans && isComplex[T]()
	if m.stride == length && !conjugated {
		return cuda.Upload(s, to.At(0), m.data[:count*length])
	}
	packed, release := scratch[T](count * length)
	defer release()
	eachLine(count, length, func(i int) {
		line := packed[i*length:][:length]
		if copy(line, m.line(i)); conjugated {
			for j, x := range line {
				line[j] = conjugate(x)
			}
		}
	})
	return cuda.Upload(s, to.At(0), packed)
}

// spare holds slices by dtype, since fresh pages cost more than the transfer that they serve.
var spare [dtype.Complex128 + 1]sync.Pool

// scratch returns n elements with no particular values.
func scratch[T number](n int) (data []T, release func()) {
	pool := &spare[dtype.For[T]()]
	kept, _ := pool.Get().(*[]T)
	if kept == nil || len(*kept) < n {
		fresh := make([]T, n)
		kept = &fresh
	}
	return (*kept)[:n], func() { pool.Put(kept) }
}

// eachLine calls f for every line of a matrix, on as many goroutines as its size repays.
func eachLine(count, length int, f func(i int)) {
	const elementsPerWorker = 1 << 16
	workers := max(min(runtime.GOMAXPROCS(0), count*length/elementsPerWorker), 1)
	work := func(worker int) {
		for i := worker * count / workers; i < (worker+1)*count/workers; i++ {
			f(i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}
