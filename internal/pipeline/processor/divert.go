package processor

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/pkg/events"
)

// These bounds keep a dead letter, a forward and a result within what their topics take.
const (
	maxDeadValue = 1 << 20
	maxDeadKey   = 1 << 10
	maxHeader    = 512
)

// divert parses a batch, and sends on the records that are unreadable or belong elsewhere. They
// are acknowledged before any offset passes them.
func (l *Lane) divert(ctx context.Context, batch []*arrival) error {
	var parcel outbox.Parcel
	var dead, forwarded int
	for _, a := range batch {
		if a.sorted {
			continue
		}
		request, cause := rules.Parse(a.Value)
		if cause != nil {
			dead++
			if err := addDeadLetter(ctx, l.outbox, &parcel, l.Namespace, a.partition.number, a.Record, cause.Error()); err != nil {
				return err
			}
		} else if home := stream.PartitionOf(request.PlayerID, l.world.Partitions); home != a.partition.number {
			forwarded++
			parcel.Add(l.Namespace.Commands(), home,
				stream.Record{Time: a.Time, Key: []byte(request.PlayerID), Value: a.Value, Headers: carriedHeaders(a.Headers)})
		} else {
			checkReplyTo(l.Namespace, request)
			a.request = request
		}
	}
	if _, err := parcel.Send(ctx, l.Log, l.Clock); err != nil {
		return err
	}
	for _, a := range batch {
		a.sorted = true
	}
	l.Metrics.deadLetters.Add(float64(dead))
	l.Metrics.forwards.Add(float64(forwarded))
	return nil
}

// checkReplyTo keeps a sender from having results written to any topic but a result topic.
func checkReplyTo(namespace stream.Namespace, request *intake.Request) {
	if request.ReplyTo == "" {
		return
	}
	prefix := namespace.Results() + "."
	if strings.HasPrefix(request.ReplyTo, prefix) {
		return
	}
	request.ReplyTo = ""
	if request.Invalid == nil {
		request.Payload = nil
		request.Invalid = &events.Error{
			Code:    events.InvalidCommand,
			Message: fmt.Sprintf("replyTo must name a topic starting %q", prefix),
			Details: events.Details{Field: "replyTo"},
		}
	}
}

// carriedHeaders returns the headers that pass from a command to its result.
func carriedHeaders(headers []stream.Header) []stream.Header {
	var carried []stream.Header
	for _, h := range headers {
		wanted := h.Key == outbox.CorrelationHeader || h.Key == outbox.TraceHeader && utf8.Valid(h.Value)
		if wanted && len(h.Value) <= maxHeader && len(carried) < 2 {
			carried = append(carried, h)
		}
	}
	return carried
}

func addDeadLetter(ctx context.Context, o *outbox.Outbox, parcel *outbox.Parcel, namespace stream.Namespace, partition int, record stream.Record, cause string) error {
	letter := events.DeadLetter{
		Cause: cause, Topic: namespace.Commands(), Partition: partition, Offset: record.Offset,
		Time:  clampYear(record.Time.UTC()),
		Key:   record.Key[:min(len(record.Key), maxDeadKey)],
		Value: record.Value[:min(len(record.Value), maxDeadValue)],
		Size:  len(record.Value),
	}
	value, err := json.Marshal(letter, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return o.Address(ctx, parcel, namespace.DeadLetters(), stream.Record{Key: letter.Key, Value: value})
}

// clampYear drops a sender's timestamp that JSON cannot hold, which would block the partition.
func clampYear(t time.Time) time.Time {
	if t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
