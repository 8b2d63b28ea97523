package device

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSmallUploadsDoNotWaitForTheStream(t *testing.T) {
	s := newRig(t).Stream()
	const count, size = 500, 1000
	m, want := alloc(t, s, count*size), []byte{}
	open := hold(t, s)
	piece := make([]byte, size)
	random := rand.NewChaCha8([32]byte{})
	for i := range count {
		_, _ = random.Read(piece)
		want = append(want, piece...)
		require.NoError(t, s.Upload(m, i*size, piece))
	}
	open()
	assert.True(t, bytes.Equal(want, download(t, s, m)))
}

func TestALandingIsAwaitedWhileItsStreamCloses(t *testing.T) {
	s := newStream(t, newRig(t).Device)
	m, err := s.AllocLanding(4)
	require.NoError(t, err)
	defer m.Free()
	open := hold(t, s)
	require.NoError(t, s.Memset(m, 0, 7, 4))
	closed := make(chan error)
	go func() { closed <- s.Close() }()
	require.Eventually(t, func() bool { return s.Current() != s }, patience, time.Millisecond)

	time.AfterFunc(10*time.Millisecond, open)
	got := make([]byte, 4)
	require.NoError(t, s.DownloadAll([]Transfer{{Bytes: got, Memory: m}}))
	assert.Equal(t, []byte{7, 7, 7, 7}, got)
	require.NoError(t, <-closed)
}

func TestStagingIsBounded(t *testing.T) {
	r := newRig(t)
	s := r.Stream()
	m, before := alloc(t, s, smallChunk), r.open.Load()
	delay(t, s)
	for i := range 4 * chunksPerStream {
		require.NoError(t, s.Upload(m, 0, bytes.Repeat([]byte{byte(i)}, smallChunk)))
	}
	assert.LessOrEqual(t, r.open.Load()-before, int64(chunksPerStream))
	requireAll(t, s, m, 4*chunksPerStream-1)
}

func TestAStuckStreamCannotHogTheStaging(t *testing.T) {
	d := newRig(t).Device
	data := bytes.Repeat([]byte{5}, smallChunk)
	for range chunksKept/chunksPerStream + 1 {
		stuck := newStream(t, d)
		defer hold(t, stuck)()
		m := alloc(t, stuck, smallChunk)
		for range chunksPerStream {
			require.NoError(t, stuck.Upload(m, 0, data))
		}
		defer m.Free()
	}
	m := alloc(t, d.Stream(), smallChunk)
	require.NoError(t, d.Stream().Upload(m, 0, data))
	requireAll(t, d.Stream(), m, 5)
}
