//go:build linux || darwin

package host

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gonda/gonda/internal/driver"
	"github.com/gonda/gonda/internal/errs"
)

func (r *rig) capture(queue func() error) driver.Graph {
	require.NoError(r, r.stream.BeginCapture())
	require.NoError(r, queue())
	g, err := r.stream.EndCapture()
	require.NoError(r, err)
	return g
}

func TestGraphs(t *testing.T) {
	r := newRig(t)
	k := r.entry(`extern "C" __global__ void k(char* p, long long n) { p[2] += (p[0] + p[1]) * n; }`)
	got, p := array[byte](r, 3)
	side, e := r.newStream(false), r.newEvent()
	diamond := func(factor driver.Ptr) driver.Graph {
		return r.capture(func() error {
			return errors.Join(r.stream.Record(e), side.Wait(e), r.stream.Memset(p, 1, 1), side.Memset(p+1, 2, 1),
				side.Record(e), r.stream.Wait(e), r.stream.Launch(k, flat(1, 1), words(p, factor)), r.Synchronize())
		})
	}
	g := diamond(1)
	assert.Equal(t, []byte{0, 0, 0}, got)
	assert.True(t, r.done(side))
	dot, err := g.DOT()
	require.NoError(t, err)
	assert.Equal(t, `digraph dot {
  node0 [label="memset"];
  node1 [label="memset"];
  node2 [label="kernel k"];
  node0 -> node2;
  node1 -> node2;
}
`, dot)

	exec, err := g.Instantiate(driver.GraphOptions{})
	require.NoError(t, errors.Join(err, g.Close()))
	larger := diamond(10)
	release := r.hold(r.stream)
	require.NoError(t, errors.Join(r.stream.LaunchGraph(exec), exec.Update(larger), side.LaunchGraph(exec)))
	assert.False(t, r.done(side), "launches of one graph do not overlap")
	assert.ErrorIs(t, exec.Update(r.capture(func() error { return r.stream.Memset(p, 0, 3) })), errs.Value)
	require.NoError(t, errors.Join(r.stream.LaunchGraph(exec), exec.Close()))
	release()
	require.NoError(t, r.Synchronize())
	assert.Equal(t, []byte{1, 2, 63}, got)
}

func TestACaptureRefusesWhatCUDAWould(t *testing.T) {
	r := newRig(t)
	got, p := array[byte](r, 1)
	null, err := r.WrapStream(0)
	require.NoError(t, err)
	assert.ErrorIs(t, null.BeginCapture(), errors.ErrUnsupported)
	s, side, e := r.newStream(true), r.newStream(false), r.newEvent()
	for name, misuse := range map[string]func() error{
		"synchronise":   s.Synchronize,
		"await event":   func() error { return errors.Join(s.Record(e), e.Synchronize()) },
		"outside event": func() error { return errors.Join(side.Record(e), s.Wait(e)) },
		"null stream":   func() error { return null.Memset(p, 9, 1) },
		"unjoined fork": func() error {
			require.NoError(t, errors.Join(s.Record(e), side.Wait(e), side.Memset(p, 9, 1)))
			return errs.Value
		},
		"merge": func() error {
			require.NoError(t, errors.Join(side.BeginCapture(), side.Record(e)))
			err := s.Wait(e)
			_, sideErr := side.EndCapture()
			assert.Error(t, sideErr)
			return err
		},
	} {
		require.NoError(t, s.BeginCapture())
		assert.ErrorIs(t, s.BeginCapture(), errs.Value)
		assert.ErrorIs(t, s.Callback(func(error) {}), errors.ErrUnsupported)
		assert.ErrorIs(t, misuse(), errs.Value, name)
		_, err := s.EndCapture()
		assert.ErrorContains(t, err, "the capture is invalid", name)

		for _, usable := range []driver.Stream{s, side} {
			got[0] = 0
			require.NoError(t, errors.Join(usable.Memset(p, 1, 1), usable.Synchronize()), name)
			assert.EqualValues(t, 1, got[0], name)
		}
	}
	_, err = s.EndCapture()
	assert.ErrorIs(t, err, errs.Value)
}

func TestAGraphOutlivingItsModuleIsAFault(t *testing.T) {
	r := newRig(t)
	image, err := r.Compile(&driver.Source{Entry: "k", Code: `extern "C" __global__ void k() {}`})
	require.NoError(t, err)
	m, err := r.Load(image.Binary)
	require.NoError(t, err)
	exec, err := r.capture(func() error { return r.stream.Launch(r.function(m, "k"), flat(1, 1), nil) }).Instantiate(driver.GraphOptions{})
	require.NoError(t, errors.Join(err, m.Close(), r.stream.LaunchGraph(exec)))
	assert.ErrorContains(t, r.stream.Synchronize(), "its module was closed")
}
