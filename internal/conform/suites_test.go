package conform

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// samples says how many cases of each covered suite a short run takes.
var samples = map[string]int{
	"creation": 12, "manipulation": 24, "promotion": 12, "casts": 8, "unary": 16, "binary": 16,
	"reductions": 28, "assign": 12, "fused": 16, "matmul": 6,
}

// missingOps do not exist yet. Neither does repeat by an array.
var missingOps = []string{"cumsum", "dot", "vecdot", "outer", "kron", "tensordot", "einsum", "trace"}

func needsMissingOp(c Case) bool {
	return c.Expr.walk(func(n *node) error {
		if slices.Contains(missingOps, n.Op) || n.Op == "repeat" && n.Args[1].Scalar == nil {
			return errors.ErrUnsupported
		}
		return nil
	}) != nil
}

func TestSuites(t *testing.T) {
	whole := os.Getenv("GONDA_TEST_LONG") == "1" || os.Getenv("GONDA_DEVICE") == "cuda"
	for suite, count := range samples {
		t.Run(suite, func(t *testing.T) {
			cases, err := Load(filepath.Join("testdata", "cases", suite+".jsonl.gz"))
			require.NoError(t, err)
			cases = slices.DeleteFunc(cases, needsMissingOp)
			require.GreaterOrEqual(t, len(cases), count)
			if !whole {
				for i := range count {
					cases[i] = cases[(2*i+1)*len(cases)/(2*count)]
				}
				cases = cases[:count]
			}
			var report strings.Builder
			failed, err := Run(cases, &report)
			require.NoError(t, err)
			t.Log(report.String())
			assert.Zero(t, failed)
		})
	}
}
