//go:build apache

package kafkalog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

// The embedded broker ignores this setting.
func TestLogAppendTimeIsHonoured(t *testing.T) {
	t.Parallel()
	c := shared(t)
	topic := c.topicName(t)
	c.createAs(t, topic, 1, map[string]string{"message.timestamp.type": "LogAppendTime"})
	batch := stream.Batch{Topic: topic, Records: []stream.Record{{Time: time.Now().Add(-24 * time.Hour)}}}
	require.NoError(t, c.Append(t.Context(), []stream.Batch{batch})[0].Err)
	require.WithinDuration(t, time.Now(), streamtest.Records(t, c, topic, 0)[0].Time, time.Hour)
}

// A reader's own limit rests on this one. The embedded broker does not look inside a batch.
func TestAZstdWindowAbove128MiBIsRefused(t *testing.T) {
	t.Parallel()
	c := shared(t)
	batch := kafkalog.Codecs[0].Around(kafkalog.Entry{ValueZeros: 1 << 20})
	require.NotZero(t, c.produceBatch(t, c.create(t, 1), 0, kafkalog.Widen(batch, 28)))
}
