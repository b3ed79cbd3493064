package replay_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/rig"
	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/processor"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	format1            = "../../../testdata/format1"
	recordedPartitions = 2
)

// recordedEvent is a line of events.jsonl: one record of the event topic, with its bytes unchanged.
type recordedEvent struct {
	Partition int             `json:"partition"`
	Key       string          `json:"key"`
	Headers   [][2]string     `json:"headers"`
	Value     json.RawMessage `json:"value"`
}

// recordedAnswer is a line of answers.jsonl.
type recordedAnswer struct {
	Command json.RawMessage `json:"command"`
	Result  events.Result   `json:"result"`
}

func readLines(t *testing.T, path string) [][]byte {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return slices.Collect(bytes.Lines(text))
}

func readJSONLines[T any](t *testing.T, name string) (values []T) {
	for _, line := range readLines(t, filepath.Join(format1, name)) {
		var value T
		require.NoError(t, json.Unmarshal(line, &value))
		values = append(values, value)
	}
	return values
}

func loadEvents(t *testing.T, r *rig.Rig) {
	batches := make([]stream.Batch, recordedPartitions)
	for _, event := range readJSONLines[recordedEvent](t, "events.jsonl") {
		record := stream.Record{Key: []byte(event.Key), Value: event.Value}
		for _, header := range event.Headers {
			record.Headers = append(record.Headers, stream.Header{Key: header[0], Value: []byte(header[1])})
		}
		batch := &batches[event.Partition]
		batch.Topic, batch.Partition, batch.Records = r.Namespace.Events(), event.Partition, append(batch.Records, record)
	}
	for _, outcome := range r.Kafka.Append(t.Context(), batches) {
		require.NoError(t, outcome.Err)
	}
}

func readDump(t *testing.T) rig.Dump {
	paths, err := filepath.Glob(filepath.Join(format1, "state", "*.jsonl"))
	require.NoError(t, err)
	dump := rig.Dump{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		for _, line := range readLines(t, path) {
			dump[name] = append(dump[name], rig.Document(t, string(line)).String())
		}
	}
	return dump
}

// TestFormat1 holds every later release to what the first one wrote. If it fails, change the code
// and not the recording.
func TestFormat1(t *testing.T) {
	t.Parallel()
	r, dump := rig.New(t, recordedPartitions), readDump(t)
	loadEvents(t, r)

	r.MustReplay(t)
	if testenv.OnPostgres() {
		// The first release had no PostgreSQL, so its events alone must do.
		dump = r.Backup(t)
	} else {
		require.Equal(t, dump.State(), r.State(t), "the events rebuild the recorded documents")
		r.Restore(t, dump)
	}
	report := r.Verify(t)
	require.NoError(t, report.Err())
	require.Len(t, dump["ledger"], int(report.Events))

	// The recorded offsets count in a command topic that is gone.
	_, err := processor.Repairs{Namespace: r.Namespace, Log: r.Kafka, Store: r.Store, Clock: clock.System{}}.Rewind(t.Context())
	require.NoError(t, err)
	lane := r.Serve(t)
	for _, answer := range readJSONLines[recordedAnswer](t, "answers.jsonl") {
		again, _ := r.Client.DoJSON(t.Context(), answer.Command) // A rejection is an answer too.
		answer.Result.Duplicate = true
		require.Equal(t, answer.Result, again, "%s", answer.Command)
	}
	require.Equal(t, dump.State(), r.State(t))

	r.Apply(t, "ann", commands.GuildWithdraw{GuildID: "guild", Goods: gold(1)})
	r.Apply(t, "b.b", commands.MailClaim{})
	require.NoError(t, r.Verify(t).Err())

	lane.Stop()
	require.NoError(t, r.Store.RaiseFormat(t.Context(), format.Two))
	r.Serve(t)
	reverseRecordedPurchase(t, r)
	require.NoError(t, r.Verify(t).Err())
}

// reverseRecordedPurchase undoes r7, in which ann bought her one starter pack, whose sword she sold in r8.
func reverseRecordedPurchase(t *testing.T, r *rig.Rig) {
	send := func(payload commands.Payload) events.Result {
		return r.Send(t, commands.Command{RequestID: rand.Text(), PlayerID: "ann", Actor: "gm:1", Reason: "refund", Payload: payload})
	}
	reverse := func(requestID string) events.Result { return send(commands.AdminReverse{RequestID: requestID}) }
	r.Apply(t, "ann", commands.Consume{Currencies: map[string]int64{"gem": 200}})
	again := commands.ShopBuy{OfferID: "starter", Count: 1}
	require.ErrorIs(t, send(again).Error, events.LimitReached)
	require.ErrorIs(t, reverse("r7").Error, events.InsufficientItems)
	require.Nil(t, reverse("r8").Error)
	require.Equal(t, []events.Posting{
		{Asset: "item:2001", Amount: 3, From: "player:ann", To: "source:shop"},
		{Asset: "item:3001", Amount: 1, From: "player:ann", To: "source:shop", InstanceID: "fcbc713b-7f57-8342-8e83-00daf0649506"},
		{Asset: "currency:gem", Amount: 100, From: "sink:shop", To: "player:ann"},
	}, reverse("r7").Postings)
	require.ErrorIs(t, reverse("r7").Error, events.AlreadyUsed)
	r.Apply(t, "ann", again)
}
