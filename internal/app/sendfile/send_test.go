package sendfile

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/pkg/client"
)

// brokenClient's only broker hangs up on every connection.
func brokenClient(t *testing.T) *client.Client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	c, err := client.New(client.Config{Brokers: []string{listener.Addr().String()}})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

func TestReadingStaysNearPrinting(t *testing.T) {
	const lines = 3 * windowLines
	badLine := strings.Repeat("x", 127) + "\n"
	var bytesRead atomic.Int64
	input := io.TeeReader(strings.NewReader(strings.Repeat(badLine, lines)), writerFunc(func(p []byte) { bytesRead.Add(int64(len(p))) }))
	printed, lead := 0, 0
	summary, err := Send(t.Context(), brokenClient(t), input, Options{Results: io.Discard, Timeout: time.Minute, Problems: writerFunc(func([]byte) {
		// The printer waits once, so that the reader has the chance to run away.
		for printed == 0 && int(bytesRead.Load()) < windowLines*len(badLine) {
			time.Sleep(time.Millisecond)
		}
		printed++
		lead = max(lead, int(bytesRead.Load())/len(badLine)-printed)
	})})
	require.NoError(t, err)
	assert.Equal(t, Summary{Bad: lines}, summary)
	assert.Less(t, lead, windowLines*3/2)
}

func TestNoBrokerAnswers(t *testing.T) {
	const line = `{"requestId":"r1","playerId":"p1","type":"mail.claim"}` + "\n"
	summary, err := Send(t.Context(), brokenClient(t), strings.NewReader(line), Options{Results: io.Discard, Problems: io.Discard, Timeout: 200 * time.Millisecond})
	require.ErrorIs(t, err, client.ErrOutcomeUnknown)
	assert.ErrorContains(t, err, "stopped at line 1")
	assert.Equal(t, Summary{Unanswered: 1}, summary)
}
