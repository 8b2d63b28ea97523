// Package fft is numpy.fft on cuFFT: discrete Fourier transforms of any length along any axes.
//
// An operand is an ndarray.Expr or an *ndarray.Array, and the result is an expression. The axes that are
// not transformed hold a batch. Float16, float32 and complex64 are transformed in single precision,
// and everything else in double. Inputs are never changed.
package fft

import (
	"slices"

	"github.com/gonda/gonda/ndarray"
)

// An Option changes a transform: it is a [Norm], or comes from [Axes] or [Lengths].
type Option interface{ apply(*settings) }

type settings struct {
	axes, lengths []int
	norm          Norm
}

// Norm says which direction of a transform of n points is scaled.
type Norm uint8

const (
	// Backward divides the inverse transform by n. It is the default.
	Backward Norm = iota
	// Ortho divides both by the root of n.
	Ortho
	// Forward divides the forward transform by n.
	Forward
)

func (n Norm) apply(s *settings) { s.norm = n }

type (
	axesOption    []int
	lengthsOption []int
)

func (o axesOption) apply(s *settings)    { s.axes = o }
func (o lengthsOption) apply(s *settings) { s.lengths = o }

// Axes names the distinct axes to transform, in place of the last ones. It is NumPy's axis and axes.
func Axes(axes ...int) Option { return axesOption(append([]int{}, axes...)) }

// Lengths gives the number of points along each axis that is transformed. The input is cut, or
// padded with zeros, to fit. It is NumPy's n and s.
func Lengths(lengths ...int) Option { return lengthsOption(slices.Clone(lengths)) }

// FFT returns the transform along the last axis.
func FFT(x any, options ...Option) ndarray.Expr { return kind{name: "fft", rank: 1}.of(x, options) }

// IFFT is the inverse of [FFT].
func IFFT(x any, options ...Option) ndarray.Expr {
	return kind{name: "ifft", rank: 1, inverse: true}.of(x, options)
}

// RFFT is [FFT] for n real points. It returns only the n/2+1 frequencies that are not negative.
func RFFT(x any, options ...Option) ndarray.Expr {
	return kind{name: "rfft", rank: 1, real: true}.of(x, options)
}

// IRFFT is the inverse of [RFFT]. Of m frequencies it makes 2(m-1) points, so an odd number needs [Lengths].
func IRFFT(x any, options ...Option) ndarray.Expr {
	return kind{name: "irfft", rank: 1, real: true, inverse: true}.of(x, options)
}

// FFT2 returns the transform along the last two axes.
func FFT2(x any, options ...Option) ndarray.Expr { return kind{name: "fft2", rank: 2}.of(x, options) }

// IFFT2 is the inverse of [FFT2].
func IFFT2(x any, options ...Option) ndarray.Expr {
	return kind{name: "ifft2", rank: 2, inverse: true}.of(x, options)
}

// RFFT2 is [FFT2] for real input. The last of its axes is halved, as by [RFFT].
func RFFT2(x any, options ...Option) ndarray.Expr {
	return kind{name: "rfft2", rank: 2, real: true}.of(x, options)
}

// IRFFT2 is the inverse of [RFFT2].
func IRFFT2(x any, options ...Option) ndarray.Expr {
	return kind{name: "irfft2", rank: 2, real: true, inverse: true}.of(x, options)
}

// FFTN returns the transform along all axes, or along as many of the last as there are [Lengths].
func FFTN(x any, options ...Option) ndarray.Expr { return kind{name: "fftn"}.of(x, options) }

// IFFTN is the inverse of [FFTN].
func IFFTN(x any, options ...Option) ndarray.Expr {
	return kind{name: "ifftn", inverse: true}.of(x, options)
}

// RFFTN is [FFTN] for real input. The last of its axes is halved, as by [RFFT].
func RFFTN(x any, options ...Option) ndarray.Expr {
	return kind{name: "rfftn", real: true}.of(x, options)
}

// IRFFTN is the inverse of [RFFTN].
func IRFFTN(x any, options ...Option) ndarray.Expr {
	return kind{name: "irfftn", real: true, inverse: true}.of(x, options)
}
