package projectord_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
)

func TestFlags(t *testing.T) {
	parse := func(args ...string) (flags projectord.Flags, err error) {
		_, err = kong.Must(&flags).Parse(args)
		return flags, err
	}
	flags, err := parse()
	require.NoError(t, err)
	require.Equal(t, projectord.Defaults(), flags)
	_, err = parse("--views=audit,money")
	require.ErrorContains(t, err, `"money"`)
	_, err = parse("--audit-ttl=1ms")
	require.ErrorContains(t, err, "must be 0 or from 1s")
}

func TestAGapFailsReadinessAndShowsAsLag(t *testing.T) {
	env := testenv.New(t, 1)
	projector := env.Start(t, "projector", "--views=transfers")
	second := stream.Record{Value: []byte(`{"data":{"schemaVersion":1,"partition":0,"position":2}}`)}
	require.NoError(t, env.Kafka.Append(t.Context(), []stream.Batch{{Topic: env.Namespace.Events(), Records: []stream.Record{second}}})[0].Err)

	testenv.Eventually(t, "readiness to name the gap", func() bool {
		status, body := projector.Get("/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(body, "partition 0 lacks position 1")
	})
	_, metrics := projector.Get("/metrics")
	require.Contains(t, metrics, `satchel_view_lag_events{view="transfers"} 2`)
	require.NotContains(t, metrics, `view="audit"`)
}
