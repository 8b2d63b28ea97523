package device

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedPieceEndsItsFlow(t *testing.T) {
	const pieces = 8 * transferWorkers
	s := newRig(t).Stream()
	m := alloc(t, s, pieces*largeChunk)
	defer m.Free()
	for _, flow := range []func(*Memory, int, Flow) error{s.UploadFlow, s.DownloadFlow} {
		var moved atomic.Int64
		assert.ErrorIs(t, flow(m, 0, Flow{Size: m.Size(), Move: func([]byte, int) error {
			moved.Add(1)
			return errInjected
		}}), errInjected)
		assert.LessOrEqual(t, moved.Load(), int64(transferWorkers))
	}
}

func TestAFenceLetsACopyPassLaterWork(t *testing.T) {
	d := newRig(t).Device
	busy, copier := newStream(t, d), newStream(t, d)
	delay(t, busy)
	m := filled(t, busy, 100, 7)
	fence, err := busy.Fence()
	require.NoError(t, err)
	defer fence.Close()
	defer hold(t, busy)()
	require.NoError(t, fence.Wait())
	requireAll(t, copier, m, 7)
}
