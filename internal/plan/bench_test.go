package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/plan"
	nd "github.com/gonda/gonda/ndarray"
)

// BenchmarkRepeatedCall times all of a call but its launches: the arrays are empty.
func BenchmarkRepeatedCall(b *testing.B) {
	defer plan.ForceTarget(targets["H100"])()
	x, y, z, rows := unset(b, nd.Float32, 0), unset(b, nd.Float32, 0), unset(b, nd.Float32, 0), unset(b, nd.Float32, 0, 100)
	for name, build := range map[string]func() nd.Expr{
		"add":           func() nd.Expr { return x.Add(y) },
		"softmax":       func() nd.Expr { return softmax(rows) },
		"black_scholes": func() nd.Expr { return blackScholes(x, y, z) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				result, err := build().Eval()
				if err != nil {
					require.NoError(b, err)
				}
				result.Free()
			}
		})
	}
}
