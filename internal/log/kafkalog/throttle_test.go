package kafkalog_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/satchel/satchel/internal/log/kafkalog"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

// throttleFirst answers the first request of a kind with a throttle, and counts them all.
func (s spread) throttleFirst(key kmsg.Key, throttle time.Duration) *atomic.Int64 {
	var requests atomic.Int64
	s.fake.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		s.fake.KeepControl()
		if requests.Add(1) > 1 {
			return nil, nil, false
		}
		response := request.ResponseKind()
		response.(kmsg.SetThrottleResponse).SetThrottle(int32(throttle.Milliseconds()))
		if produced, ok := response.(*kmsg.ProduceResponse); ok {
			produced.Topics = []kmsg.ProduceResponseTopic{{Topic: s.topic, Partitions: []kmsg.ProduceResponseTopicPartition{{}}}}
		}
		return response, nil, true
	})
	return &requests
}

func TestAThrottledWriterSendsNothingToThatBrokerAndStillReads(t *testing.T) {
	t.Parallel()
	s := newSpread(t)
	requests, before := s.throttleFirst(kmsg.Produce, time.Hour), kafkalog.Throttled()
	streamtest.Append(t, s, s.topic, 0, "over quota")
	require.Greater(t, kafkalog.Throttled()-before, 59*time.Minute)

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err := s.Append(ctx, []stream.Batch{streamtest.Batch(s.topic, 3, "waits")})[0].Err
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, "quota")
	require.EqualValues(t, 1, requests.Load())

	streamtest.Append(t, s, s.topic, 1, "another broker")
	require.Empty(t, streamtest.Records(t, s, s.topic, 3))
	time.AfterFunc(50*time.Millisecond, s.Close)
	require.ErrorContains(t, s.Append(t.Context(), []stream.Batch{streamtest.Batch(s.topic, 0, "waits")})[0].Err, "closed")
}

func TestAThrottledReaderWaitsAndReportsNoOutage(t *testing.T) {
	t.Parallel()
	const throttle = 2500 * time.Millisecond // longer than a silent leader is given
	for _, wait := range []time.Duration{0, 50 * time.Millisecond} {
		t.Run(wait.String(), func(t *testing.T) {
			t.Parallel()
			s := newSpread(t)
			streamtest.Append(t, s, s.topic, 0, "a")
			requests, began := s.throttleFirst(kmsg.Fetch, throttle), time.Now()
			reader := s.NewReader(s.topic)
			defer reader.Close()
			var records []stream.Record
			signs, pace := 0, time.Tick(10*time.Millisecond)
			for len(records) == 0 {
				require.Less(t, time.Since(began), patience)
				fetched, err := reader.Read(t.Context(), map[int]int64{0: 0}, wait)
				require.NoError(t, err)
				for _, f := range fetched {
					require.NoError(t, f.Err)
					records, signs = f.Records, signs+1
				}
				<-pace
			}
			require.GreaterOrEqual(t, time.Since(began), throttle)
			require.Greater(t, signs, 1, "a throttled partition is not silent")
			require.EqualValues(t, 2, requests.Load())
		})
	}
}
