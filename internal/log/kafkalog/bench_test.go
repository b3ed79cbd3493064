package kafkalog_test

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/log/stream"
)

// BenchmarkAppendAndRead sends event-sized records through the broker and back.
func BenchmarkAppendAndRead(b *testing.B) {
	const event = `{"specversion":"1.0","id":%q,"source":"/satchel/satchel","type":"satchel.item.purchased","subject":"p%d",` +
		`"time":"2026-01-02T03:04:05.678Z","data":{"schemaVersion":1,"partition":3,"position":%[2]d,"requestId":%[3]q,"command":"shop.buy",` +
		`"status":"applied","version":185,"postings":[{"asset":"currency:gold","amount":60,"from":"player:p%[2]d","to":"sink:shop"},` +
		`{"asset":"item:1001","amount":2,"from":"source:shop","to":"player:p%[2]d"}],"catalog":"0f3a5c77e1b2d490",` +
		`"replay":{"fingerprint":%[4]q,"offset":%[2]d,"currencies":{"gold":940},"slots":[{"slot":0,"templateId":"1001","quantity":2}]}}}`
	for _, shape := range []struct{ partitions, records int }{{1, 1}, {32, 15}, {32, 60}, {8, 250}} {
		b.Run(fmt.Sprintf("%dx%d", shape.partitions, shape.records), func(b *testing.B) {
			c := shared(b)
			topic := c.create(b, shape.partitions)
			batches, from := make([]stream.Batch, shape.partitions), map[int]int64{}
			for partition := range batches {
				batches[partition], from[partition] = stream.Batch{Topic: topic, Partition: partition}, 0
				for i := range shape.records {
					value := fmt.Appendf(nil, event, rand.Text(), i*7919, rand.Text(), rand.Text())
					batches[partition].Records = append(batches[partition].Records, stream.Record{Key: []byte("p1"), Value: value})
				}
			}
			reader := c.NewReader(topic)
			defer reader.Close()
			b.ReportAllocs()
			for b.Loop() {
				for _, result := range c.Append(b.Context(), batches) {
					require.NoError(b, result.Err)
				}
				for unread := shape.partitions * shape.records; unread > 0; {
					fetched, err := reader.Read(b.Context(), from, patience)
					require.NoError(b, err)
					for _, f := range fetched {
						require.NoError(b, f.Err)
						from[f.Partition], unread = f.Next, unread-len(f.Records)
					}
				}
			}
			b.ReportMetric(float64(b.N*shape.partitions*shape.records)/b.Elapsed().Seconds(), "records/s")
		})
	}
}
