package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/events"
)

const purchaseResult = `{"requestId":"r1","playerId":"p1","status":"applied","duplicate":false,"version":2,"postings":[` +
	`{"asset":"currency:gold","amount":60,"from":"player:p1","to":"sink:shop"},` +
	`{"asset":"item:1001","amount":2,"from":"source:shop","to":"player:p1"}],` +
	`"changed":{"currencies":{"gold":940},"slots":[{"slot":0,"templateId":"1001","quantity":2}]}}`

// BenchmarkSubmit leaves the processor out, so that a profile shows the client's own cost.
func BenchmarkSubmit(b *testing.B) {
	env := testenv.New(b, 4)
	go echo(b, env)
	c, err := env.NewClient()
	require.NoError(b, err)
	defer c.Close()
	inFlight := make(chan struct{}, 2000)
	done := func(_ events.Result, err error) {
		if err != nil {
			b.Error(err)
		}
		<-inFlight
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		inFlight <- struct{}{}
		if err := c.Submit(b.Context(), client.Buy(fmt.Sprint("p", i%1000), "potion", 2), done); err != nil {
			b.Fatal(err)
		}
	}
	for range cap(inFlight) {
		inFlight <- struct{}{}
	}
}

// echo answers every command with the same result. The client's retries make up for its errors.
func echo(b *testing.B, env *testenv.Env) {
	reader := env.Kafka.NewReader(env.Namespace.Commands())
	defer reader.Close()
	next, result := map[int]int64{0: 0, 1: 0, 2: 0, 3: 0}, []byte(purchaseResult)
	for ctx := b.Context(); ctx.Err() == nil; {
		fetched, _ := reader.Read(ctx, next, time.Second)
		var batches []stream.Batch
		for _, f := range fetched {
			for i := range f.Records {
				f.Records[i].Value = result
			}
			next[f.Partition] = max(next[f.Partition], f.Next)
			batches = append(batches, stream.Batch{Topic: env.Namespace.Results(), Partition: f.Partition, Records: f.Records})
		}
		env.Kafka.Append(ctx, batches)
	}
}
