package outbox_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/memlog"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/store/memstore"
)

func TestSurveyFromAMarkOnALateRepeat(t *testing.T) {
	survey := func(positions ...int) error {
		const namespace = stream.Namespace("test")
		log, db := memlog.New(), memstore.New()
		log.Create(namespace.Events(), 1)
		batch := stream.Batch{Topic: namespace.Events()}
		for _, position := range positions {
			batch.Records = append(batch.Records, stream.Record{Value: fmt.Appendf(nil, `{"data":{"position":%d}}`, position)})
		}
		require.NoError(t, log.Append(t.Context(), []stream.Batch{batch})[0].Err)
		_, err := db.Prepare(t.Context(), store.Settings{Format: format.Latest, Partitions: 1})
		require.NoError(t, err)
		require.NoError(t, db.EndReplay(t.Context(), "", []store.Partition{
			{Progress: store.Progress{Position: 3}, Published: store.Published{Position: 1, Offset: 2}},
		}))
		return outbox.New(db, log, namespace, clock.System{}).Survey(t.Context())
	}
	require.NoError(t, survey(1, 2, 1, 3))
	require.ErrorIs(t, survey(1, 1, 1, 3), outbox.ErrEventsLost)
}
