package ndarray

import "github.com/gonda/gonda/internal/errs"

// Errors are classed by cause. Match them with errors.Is.
var (
	// ErrShape is for shapes that do not fit: in broadcasting, Reshape or Matmul, for instance.
	ErrShape = errs.Shape
	// ErrDType is for an operation that is not defined for a dtype.
	ErrDType = errs.DType
	// ErrAxis is for an axis that is out of range or repeated.
	ErrAxis = errs.Axis
	// ErrIndex is for an index that is out of range, or too many indices.
	ErrIndex = errs.Index
	// ErrValue is for any other bad argument.
	ErrValue = errs.Value
	// ErrStale is for an expression whose input was written after the expression was built.
	ErrStale = errs.Stale
	// ErrFreed is for the use of an array after Free.
	ErrFreed = errs.Freed
)
