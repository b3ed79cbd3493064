//go:build apache

package kafkalog_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/harness/testenv"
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

func TestAQuotaOnTheClientIDIsWaitedOut(t *testing.T) {
	t.Parallel()
	c, id := shared(t), "test-"+rand.Text()
	topic := c.create(t, 1)
	request := kmsg.NewPtrAlterClientQuotasRequest()
	request.Entries = []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &id}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1024}},
	}}
	response, err := request.RequestWith(t.Context(), c.other(t))
	require.NoError(t, err)
	require.Zero(t, response.Entries[0].ErrorCode)

	limited := kafkalog.New(kafkalog.Config{Brokers: c.brokers, ClientID: id})
	defer limited.Close()
	batch, acknowledged := streamtest.Batch(topic, 0, strings.Repeat("x", 100<<10)), 0
	testenv.Eventually(t, "an append waits for the quota", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		err := limited.Append(ctx, []stream.Batch{batch})[0].Err
		if err == nil {
			acknowledged++
		}
		return err != nil && strings.Contains(err.Error(), "quota")
	})
	require.Len(t, streamtest.Records(t, limited, topic, 0), acknowledged, "it sent nothing more, and reads on a connection that is not muted")
}
