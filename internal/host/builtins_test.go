//go:build linux || darwin

package host

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"
)

func TestBuiltins(t *testing.T) {
	r := newRig(t)
	m := r.module(testdata(t, "builtins.cu"))
	_, scratch := array[float32](r, 4)
	for _, name := range []string{"language", "integers", "floats"} {
		r.run(r.function(m, name), flat(1, 1), scratch)
	}

	type totals struct {
		count, swapped                uint64
		highest                       int64
		doubles                       float64
		floats                        float32
		lowest, remaining             int32
		bits, flips, cycle, countdown uint32
	}
	const n = 1 << 16
	got, p := array[totals](r, 1)
	r.run(r.function(m, "atomics"), flat(n/256, 256), p)
	assert.Equal(t, totals{n << 32, 2 * n, (n - 1) << 20, n / 4, n, 1 - n, -n, 1<<20 - 1, n, n % 10, 10 - n%10}, got[0])
}

// Sections are picked by name, so one that forgets a dependency would fail only for some sources.
func TestEachSectionStandsAlone(t *testing.T) {
	compiler, err := findToolchain()
	require.NoError(t, err)
	folder := t.TempDir()
	args := []string{"-std=c++17", "-fsyntax-only"}
	for i, s := range sections() {
		unit := declarations(strings.TrimSuffix(s.triggers[0], "*"))
		require.Contains(t, unit, s.text)
		args = append(args, filepath.Join(folder, fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(args[len(args)-1], []byte(unit), 0o600))
	}
	_, err = compiler.run("sections", folder, args...)
	assert.NoError(t, err)
}

func integral(f func(float64) float64, to float64) float64 {
	const pieces = 16
	sum := 0.0
	for i := 0.0; i < pieces; i++ {
		sum += quad.Fixed(f, i*to/pieces, (i+1)*to/pieces, 20, quad.Legendre{}, 0)
	}
	return sum
}

func besselI(order float64) func(float64) float64 {
	return func(x float64) float64 {
		return integral(func(t float64) float64 { return math.Exp(x*math.Cos(t)) * math.Cos(order*t) }, math.Pi) / math.Pi
	}
}

// These are the functions that the shim writes itself, and a few that it passes on.
func TestMath(t *testing.T) {
	cases := []struct {
		name      string
		want      func(float64) float64
		low, high float64
	}{
		{"exp", math.Exp, -20, 20},
		{"tgamma", math.Gamma, 0.1, 20},
		{"j1", math.J1, 0.1, 3},
		{"rsqrt", func(x float64) float64 { return math.Pow(x, -0.5) }, 0.1, 1e6},
		{"rcbrt", func(x float64) float64 { return 1 / math.Cbrt(x) }, -100, 100},
		{"exp10", func(x float64) float64 { return math.Pow(10, x) }, -20, 20},
		{"sinpi", func(x float64) float64 { return math.Sin(math.Pi * x) }, -4, 4},
		{"cospi", func(x float64) float64 { return math.Cos(math.Pi * x) }, -4, 4},
		{"erfinv", math.Erfinv, -1, 1},
		{"erfcinv", func(y float64) float64 { return -mathext.NormalQuantile(y/2) / math.Sqrt2 }, 0, 2},
		{"normcdfinv", mathext.NormalQuantile, 0, 1e-30},
		{"normcdf", func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }, -10, 10},
		{"erfcx", func(x float64) float64 {
			return integral(func(t float64) float64 { return math.Exp(-t*t - 2*x*t) }, 10/max(x/4, 1)) * 2 / math.SqrtPi
		}, -3, 50},
		{"cyl_bessel_i0", besselI(0), -50, 50},
		{"cyl_bessel_i1", besselI(1), -50, 50},
	}
	const n = 200
	code := `extern "C" __global__ void k(double* x, float* narrow) { x += threadIdx.x, narrow += threadIdx.x;`
	for i, c := range cases {
		code += fmt.Sprintf("narrow[%[1]d] = %[2]sf(x[%[1]d]), x[%[1]d] = %[2]s(x[%[1]d]);\n", i*n, c.name)
	}
	r := newRig(t)
	wide, widePtr := array[float64](r, n*len(cases))
	narrow, narrowPtr := array[float32](r, len(wide))
	random := rand.New(rand.NewPCG(3, 4))
	inputs := make([]float64, len(wide))
	for i := range inputs {
		c := cases[i/n]
		inputs[i] = float64(float32(c.low + (c.high-c.low)*random.Float64()))
	}
	copy(wide, inputs)
	r.run(r.entry(code+"}"), flat(1, n), widePtr, narrowPtr)
	for i, x := range inputs {
		c := cases[i/n]
		require.InEpsilon(t, c.want(x), wide[i], 1e-12, "%s(%v)", c.name, x)
		require.InEpsilon(t, c.want(x), narrow[i], 1e-6, "%sf(%v)", c.name, x)
	}
}

func TestArithmeticIsAsWritten(t *testing.T) {
	r := newRig(t)
	k := r.entry(`extern "C" __global__ void k(float* __restrict__ z, const float* __restrict__ a, int* n) {
		for (int i = 0; i < 16; i += 2) {
			z[i] = a[i] * a[i + 16] - a[i + 1] * a[i + 17];
			z[i + 1] = a[i] * a[i + 17] + a[i + 1] * -a[i + 16];
		}
		n[1] = n[0] + 1 > n[0];
		n[2] = 1;
		*(float*)(n + n[3]) = 0;
		n[3] = n[2];
		n[4] = (char)200;
	}`, "--fmad=false")
	z, zPtr := array[float32](r, 16)
	a, aPtr := array[float32](r, 32)
	n, nPtr := array[int32](r, 5)
	for i := range a {
		a[i] = 4097
	}
	n[0], n[3] = math.MaxInt32, 2
	r.run(k, flat(1, 1), zPtr, aPtr, nPtr)
	assert.Equal(t, make([]float32, 16), z)
	assert.Equal(t, []int32{math.MaxInt32, 0, 0, 0, -56}, n)
}

func TestPrintf(t *testing.T) {
	r := newRig(t)
	k := r.entry(`extern "C" __global__ void k() { printf("%s %d %.1f\n", "thread", threadIdx.x, 0.5f); }`)
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	defer file.Close()
	stdout, err := unix.Dup(1)
	require.NoError(t, err)
	defer unix.Close(stdout)
	require.NoError(t, unix.Dup2(int(file.Fd()), 1))
	launchErr, syncErr := r.stream.Launch(k, flat(1, 2), nil), r.stream.Synchronize()
	require.NoError(t, unix.Dup2(stdout, 1))
	require.NoError(t, launchErr)
	require.NoError(t, syncErr)
	printed, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Equal(t, "thread 0 0.5\nthread 1 0.5\n", string(printed))
}
