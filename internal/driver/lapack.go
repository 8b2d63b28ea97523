package driver

import "github.com/gonda/gonda/internal/dtype"

// Workspace is device memory that a library may use until the stream has passed the call.
type Workspace struct {
	Ptr  Ptr
	Size int
}

// Solver is a Stream that factorises matrices. Its calls cannot be captured.
type Solver interface {
	// LAPACK returns the bytes of workspace that the call needs, and queues it only if work has as many.
	LAPACK(c *LAPACKCall, work Workspace) (needed int, err error)
}

// Routine is a routine of LAPACK, under its name there. The complex forms of Orgqr and Syev are
// LAPACK's ungqr and heev.
type Routine string

// Each routine overwrites A unless it has a B. All but Trsm set Info to 0, or to more if they fail.
const (
	// Getrf turns A (M×N) into L and U, with min(M, N) Pivots that count from 1. It fails at a zero
	// pivot. Batched, M = N.
	Getrf Routine = "getrf"
	// Getrs solves for B (N×K) with the A (N×N) and Pivots of Getrf. It cannot fail, and may leave Info unset.
	Getrs Routine = "getrs"
	// Trsm solves for B (N×K) with a triangle of A (N×N).
	Trsm Routine = "trsm"
	// Potrf turns the lower triangle of A (N×N) into its Cholesky factor, and may destroy the upper.
	Potrf Routine = "potrf"
	// Geqrf turns A (M×N) into R and reflectors, with their min(M, N) scales in Values. It is never batched.
	Geqrf Routine = "geqrf"
	// Orgqr turns the K reflectors in A (M×N) and Values into Q, for M ≥ N ≥ K. It is never batched.
	Orgqr Routine = "orgqr"
	// Syev reads the lower triangle of A (N×N), and gives ascending real Values and the Vectors in A.
	Syev Routine = "syev"
	// Gesvd gives the N descending real Values of A (M×N), for M ≥ N, and with Vectors U (M×K, where K
	// is M or N) and the adjoint of V (N×N). Batched, it is Jacobi's method: K = M, V
	// comes as it is, and U and V are needed even without Vectors.
	Gesvd Routine = "gesvd"
	// Geev gives the complex Values of A (N×N), and the right Vectors in V, which has A's dtype: a real V
	// holds a conjugate pair as a real and an imaginary part. It is never batched.
	Geev Routine = "geev"
)

const (
	// MaxJacobi is the largest extent at which the batched Gesvd takes more than one matrix.
	MaxJacobi = 32
	// MaxSmallSyev is the largest order at which the batched Syev is quick for even a few matrices.
	MaxSmallSyev = 128
	// MaxBatch is the most matrices that one call takes.
	MaxBatch = 1<<16 - 1
)

// LAPACKCall is one call of a Routine. Matrices are column-major with no gaps. The extents that a
// routine uses are at least 1 and fit an int32.
type LAPACKCall struct {
	Routine Routine
	// DType is float32, float64, complex64 or complex128.
	DType   dtype.DType
	M, N, K int
	// Batch is 0 for the plain routine, whose Pivots are int64. Otherwise it counts the matrices of the
	// batched one, whose Pivots are int32 and whose operands lie end to end, but see [LAPACKCall.TakesTables].
	Batch int

	// Transposed makes Getrs solve with the transpose of the matrix that was factorised.
	Transposed bool
	// Upper and UnitDiagonal describe Trsm's triangle.
	Upper, UnitDiagonal bool
	Vectors             bool

	A, B, Pivots, Values, U, V Ptr
	// Info is an int32 for each matrix.
	Info Ptr
}

// TakesTables reports whether A and B each point at a table that holds the address of every matrix.
func (c *LAPACKCall) TakesTables() bool {
	return c.Batch > 0 && c.Routine != Syev && c.Routine != Gesvd
}
