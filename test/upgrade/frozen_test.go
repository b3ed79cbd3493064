//go:build upgrade

package upgrade_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/events"
)

// No new processor runs until the old one has had its chance, so only the upgrade's fence stops it.
func TestAFrozenOldProcessorCannotCommit(t *testing.T) {
	t.Parallel()
	// Each word is first sent to MongoDB at the moment named.
	for moment, word := range map[string]string{
		"between its format check and its takeover": "replaying",
		"as the owner, at the start of a batch":     "startTransaction",
	} {
		t.Run(moment, func(t *testing.T) {
			s := newSite(t)
			record := stream.Record{Key: []byte("ann"), Value: []byte(grant("waiting"))}
			sent := s.Kafka.Append(t.Context(), []stream.Batch{{
				Topic: s.Namespace.Commands(), Partition: stream.PartitionOf("ann", partitions), Records: []stream.Record{record},
			}})
			require.NoError(t, sent[0].Err)

			// Making the partitions sends "replaying" too, but as "$setOnInsert".
			gate := newGate(t, s.MongoURI, func(request []byte) bool {
				return bytes.Contains(request, []byte(word)) && !bytes.Contains(request, []byte("$setOnInsert"))
			})
			frozen := s.With(t, gate.uri).Launch(t, old(t, "processor"), session, "--lanes=1")
			testenv.Eventually(t, "the moment", gate.holding.Load)
			require.NoError(t, frozen.Signal(syscall.SIGSTOP))
			s.upgradeOnceEvicted()
			before := s.stored()

			close(gate.open)
			testenv.Eventually(t, "MongoDB's answer", gate.answered.Load)
			require.NoError(t, frozen.Signal(syscall.SIGCONT))
			s.awaitProblem(frozen, "format is newer")
			require.Equal(t, before, s.stored())

			// The old processor leads the group, and must not keep a share from the new one.
			testenv.Eventually(t, "the old processor to rejoin", func() bool { return len(s.members()) == 1 })
			s.Start(t, "processor", session)
			testenv.Eventually(t, "the new processor to hold every partition", func() bool {
				members := s.members()
				return len(members) == 2 && !slices.ContainsFunc(members, func(m stream.Member) bool { return m.Assigned != (m.Format == format.Two) })
			})
			result := s.send(grant("waiting"))
			require.Equal(t, int64(5), result.Changed.Currencies["gold"])
			require.Equal(t, map[int]int{2: 1}, s.requireAnsweredOnce([]events.Result{result}))
			s.run("satchel", "", "verify")
		})
	}
}

// gate passes connections on to MongoDB, and holds the first request that matches until it is opened.
type gate struct {
	uri               string
	open              chan struct{}
	holding, answered atomic.Bool
}

func newGate(t *testing.T, mongoURI string, matches func(request []byte) bool) *gate {
	target, err := url.Parse(mongoURI)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	g := &gate{uri: "mongodb://" + listener.Addr().String() + "/?directConnection=true", open: make(chan struct{})}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", target.Host)
			if err != nil {
				_ = client.Close()
				continue
			}
			var released atomic.Bool
			go pipe(server, client, func(request []byte) {
				if matches(request) && g.holding.CompareAndSwap(false, true) {
					select {
					case <-g.open:
						released.Store(true)
					case <-t.Context().Done():
					}
				}
			})
			go pipe(client, server, func([]byte) {
				if released.Load() {
					g.answered.Store(true)
				}
			})
		}
	}()
	return g
}

// pipe shows each piece to see before it passes it on.
func pipe(to, from net.Conn, see watcher) {
	_, _ = io.Copy(io.MultiWriter(see, to), from)
	_ = to.Close()
}

type watcher func([]byte)

func (w watcher) Write(piece []byte) (int, error) {
	w(piece)
	return len(piece), nil
}
