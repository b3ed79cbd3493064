package runbook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/app/doctor"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

// These faults add up, so each is only looked for among the findings, and must not be there before.
func TestTheDoctorFindsPartsThatDisagree(t *testing.T) {
	t.Parallel()
	s := &site{Env: testenv.New(t, 1), t: t}
	d := doctor.Doctor{Env: s.Env.Env, Role: "processor", MaxLag: 1, Patience: time.Millisecond, Now: time.Now}
	finds := func(finding string, plant func()) {
		t.Helper()
		require.NotContains(t, fmt.Sprint(d.Examine(t.Context())), finding)
		plant()
		testenv.Eventually(t, "the doctor to find: "+finding, func() bool { return strings.Contains(fmt.Sprint(d.Examine(t.Context())), finding) })
	}
	s.processor = s.Launch(t, "processor", "--catalog", "../../catalog.yaml")
	s.Launch(t, "projector", "--views", "audit")
	s.grant("first")
	s.grant("second")

	finds("of the catalog is published, and the processors keep to a file", func() { s.satchel(0, "catalog", "publish", "../../examples/gacha.catalog.yaml") })
	s.stop(s.processor)
	finds("events are unpublished", func() { require.NoError(t, s.State().LowerPublished(t.Context(), map[int]store.Published{0: {}})) })
	finds("views danger the view audit is stopped", func() {
		s.write(s.Namespace.Events(), 0, stream.Record{Value: []byte(`{"data":{"schemaVersion":2,"partition":0,"position":99}}`)})
	})
	for check, topic := range map[string]string{"commands": s.Namespace.Commands(), "events": s.Namespace.Events()} {
		finds(check+" danger "+topic+" has 2 partitions and the database has 1", func() { s.addPartition(topic) })
	}
	finds("has events, and the database has none check that --brokers and the database belong together", func() { require.NoError(t, s.Drop(t.Context(), s.StateName())) })
}
