package memlog_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream/memlog"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

func TestConformance(t *testing.T) {
	log := memlog.New()
	var topics atomic.Int64
	streamtest.Run(t, streamtest.Subject{
		Log: log,
		Create: func(_ *testing.T, partitions int) string {
			name := "t" + strconv.FormatInt(topics.Add(1), 10)
			log.Create(name, partitions)
			return name
		},
		Recreate: func(_ *testing.T, topic string, partitions int) {
			log.Delete(topic)
			log.Create(topic, partitions)
		},
		Trim: func(t *testing.T, topic string, partition int, start int64) {
			require.NoError(t, log.Trim(topic, partition, start))
		},
	})
}

func TestWaitingGoesToTheHook(t *testing.T) {
	log := memlog.New()
	log.Create("t", 1)
	clock := time.UnixMilli(0)
	log.Now = func() time.Time { return clock }
	log.Idle = func(wait time.Duration) {
		clock = clock.Add(wait)
		streamtest.Append(t, log, "t", 0, "late")
	}
	fetched, err := log.NewReader("t").Read(t.Context(), map[int]int64{0: 0}, time.Hour)
	require.NoError(t, err)
	require.Equal(t, time.UnixMilli(0).Add(time.Hour), fetched[0].Records[0].Time)
}
