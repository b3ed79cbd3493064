package cluster

import (
	"bufio"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/pkg/client"
)

func TestEachProgramNamesItselfToKafka(t *testing.T) {
	service := func(name string, args ...string) func(*testing.T, *testenv.Env, string) {
		return func(t *testing.T, env *testenv.Env, broker string) {
			env.Launch(t, name, append(args, "--brokers", broker)...)
		}
	}
	library := func(id string) func(*testing.T, *testenv.Env, string) {
		return func(t *testing.T, _ *testenv.Env, broker string) {
			c, err := client.New(client.Config{Brokers: []string{broker}, ClientID: id})
			require.NoError(t, err)
			t.Cleanup(func() { c.Close() })
			go func() { _, _ = c.Do(t.Context(), client.Grant("p", gold(1))) }()
		}
	}
	for want, start := range map[string]func(*testing.T, *testenv.Env, string){
		"satchel-processor": service("processor"),
		"satchel-projector": service("projector"),
		"satchel-gateway":   service("gateway", "--write-token", strings.Repeat("t", 32)),
		"satchel": func(t *testing.T, env *testenv.Env, broker string) {
			command := exec.CommandContext(t.Context(), testenv.Binary(t, "satchel"), "dead-letters", "list", "--brokers", broker)
			command.Env = env.Variables()
			testenv.Spawn(t, command)
		},
		"satchel-client": library(""),
		"my-game":        library("my-game"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			broker, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			require.NoError(t, err)
			defer func() { _ = broker.Close() }()
			require.NoError(t, broker.SetDeadline(time.Now().Add(time.Minute)))
			start(t, testenv.Database(t), broker.Addr().String())
			conn, err := broker.Accept()
			require.NoError(t, err)
			defer func() { _ = conn.Close() }()
			_, _, id, _, err := protocol.ReadRequest(bufio.NewReader(conn))
			require.NoError(t, err)
			require.Equal(t, want, id)
		})
	}
}
