package stream_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/log/stream/memlog"
	"github.com/satchel/satchel/internal/log/stream/streamtest"
)

var errOutage = errors.New("the broker is down")

// flakyLog fails its first reads, as a whole and by partition in turn.
type flakyLog struct {
	*memlog.Log
	stream.Reader
	failures int
}

func (l *flakyLog) NewReader(topic string) stream.Reader {
	l.Reader = l.Log.NewReader(topic)
	return l
}

func (l *flakyLog) Read(ctx context.Context, from map[int]int64, wait time.Duration) ([]stream.Fetched, error) {
	if len(from) == 0 || l.failures == 0 {
		return l.Reader.Read(ctx, from, wait)
	}
	if l.failures--; l.failures%2 == 0 {
		return nil, errOutage
	}
	return []stream.Fetched{{Err: errOutage}}, nil
}

func TestScan(t *testing.T) {
	for name, c := range map[string]struct {
		failures  int
		from, end int64
		values    []string
		err       string
		waited    time.Duration
	}{
		"a brief outage":       {failures: 8, from: 1, end: 3, values: []string{"b", "c"}, waited: 2 * time.Second},
		"a lasting outage":     {failures: 1000, from: 1, end: 3, err: errOutage.Error(), waited: 30 * time.Second},
		"a trimmed start":      {from: 0, end: 3, err: stream.ErrOutOfRange.Error()},
		"an end never reached": {from: 2, end: 4, values: []string{"c"}, err: "at offset 3: no progress", waited: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			log := &flakyLog{Log: memlog.New(), failures: c.failures}
			var waited time.Duration
			log.Idle = func(wait time.Duration) { waited += wait }
			log.Create("t", 1)
			streamtest.Append(t, log, "t", 0, "a", "b", "c")
			require.NoError(t, log.Trim("t", 0, 1))

			var values []string
			var failure error
			for record, err := range stream.Scan(t.Context(), log, "t", 0, c.from, c.end) {
				require.NoError(t, failure, "an error must come last")
				if failure = err; err == nil {
					values = append(values, string(record.Value))
				}
			}
			require.Equal(t, c.values, values)
			require.Equal(t, c.waited, waited)
			if c.err == "" {
				require.NoError(t, failure)
			} else {
				require.ErrorContains(t, failure, c.err)
			}
		})
	}
}
