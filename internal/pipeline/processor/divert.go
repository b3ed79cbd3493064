package processor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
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
	// briefDeadValue is for a topic that takes less than it should.
	briefDeadValue = 256
)

// errUndeliverable marks a failure to send a record on. Nothing was committed.
var errUndeliverable = errors.New("it can be neither applied nor sent on")

// diversion is a record that is not its partition's to apply: a dead letter if it has a cause, and
// otherwise a forward.
type diversion struct {
	*arrival
	cause string
	// brief is set once the broker has refused the whole dead letter.
	brief  bool
	player string
	sentAt time.Time
}

// parseRecord never takes what is left of a value for a command.
func parseRecord(record stream.Record) (*intake.Request, error) {
	if record.Omitted > 0 {
		return nil, fmt.Errorf("the record has %d bytes, far more than the 256 KiB that a command may have", len(record.Value)+record.Omitted)
	}
	return rules.Parse(record.Value)
}

// divert parses a batch, and sends on the records that are unreadable or belong elsewhere. They
// are acknowledged before any offset passes them.
func (l *Lane) divert(ctx context.Context, batch []*arrival) error {
	var diversions []diversion
	for _, a := range batch {
		if a.sorted {
			continue
		}
		switch request, cause := parseRecord(a.Record); {
		case cause != nil:
			diversions = append(diversions, diversion{arrival: a, cause: cause.Error()})
		case stream.PartitionOf(request.PlayerID, l.world.Partitions) != a.partition.number:
			diversions = append(diversions, diversion{arrival: a, player: request.PlayerID, sentAt: a.Time})
		default:
			checkReplyTo(l.Namespace, request)
			a.request, a.sorted = request, true
		}
	}
	err := l.sendOn(ctx, diversions)
	// A refusal names no record. Among several, splitting the batch finds the one.
	for len(diversions) == 1 && errors.Is(err, stream.ErrRefused) && diversions[0].fallBack(err) {
		l.Metrics.refusals.Inc()
		l.Logger.Warn().Err(err).Int("partition", diversions[0].partition.number).Int64("offset", diversions[0].Offset).Msg("a forward or dead letter was refused")
		err = l.sendOn(ctx, diversions)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUndeliverable, err)
	}
	for _, d := range diversions {
		if d.sorted = true; d.cause != "" {
			l.Metrics.deadLetters.Inc()
		} else {
			l.Metrics.forwards.Inc()
		}
	}
	return nil
}

// fallBack turns a refused record into the next best thing, if there is one: a forward of the
// present time, then a dead letter, then a brief one that says where to find the rest.
func (d *diversion) fallBack(refusal error) bool {
	switch {
	case d.cause == "" && !d.sentAt.IsZero():
		d.sentAt = time.Time{}
	case d.cause == "":
		d.cause = fmt.Sprintf("it is on the wrong partition, and could not be forwarded: %.300s", refusal)
	case !d.brief && len(d.Key)+len(d.Value) > briefDeadValue:
		d.brief = true
	default:
		return false
	}
	return true
}

func (l *Lane) sendOn(ctx context.Context, diversions []diversion) error {
	var parcel outbox.Parcel
	for _, d := range diversions {
		if d.cause == "" {
			parcel.Add(l.Namespace.Commands(), stream.PartitionOf(d.player, l.world.Partitions),
				stream.Record{Time: d.sentAt, Key: []byte(d.player), Value: d.Value, Headers: d.Headers})
			continue
		}
		letter := deadLetter(l.Namespace, d.partition.number, d.Record, d.cause)
		if d.brief {
			letter.Key, letter.Value = nil, letter.Value[:min(len(letter.Value), briefDeadValue)]
		}
		if err := addDeadLetter(ctx, l.outbox, &parcel, l.Namespace, letter); err != nil {
			return err
		}
	}
	_, err := parcel.Send(ctx, l.Log, l.Clock)
	return err
}

// undelivered returns the turns of a batch that hold a record which is yet to be sent on.
func undelivered(batch []*arrival) []*arrival {
	return slices.Concat(slices.DeleteFunc(turnsOf(batch), func(turn []*arrival) bool {
		return !slices.ContainsFunc(turn, func(a *arrival) bool { return !a.sorted })
	})...)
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

// carriedHeaders returns the headers that pass from a command to its result: the first usable one
// of each name. W3C Trace Context joins several tracestates, and gives none a meaning without a traceparent.
func carriedHeaders(headers []stream.Header) []stream.Header {
	var carried []stream.Header
	var states [][]byte
	size := 0
	has := func(key string) bool {
		return slices.ContainsFunc(carried, func(h stream.Header) bool { return h.Key == key })
	}
	for _, h := range headers {
		switch {
		case len(h.Value) > maxHeader:
		case h.Key == outbox.TraceStateHeader && len(h.Value) > 0 && size+len(h.Value) <= maxHeader && isText(h.Value):
			states, size = append(states, h.Value), size+len(h.Value)+1
		case (h.Key == outbox.CorrelationHeader || h.Key == outbox.TraceHeader && isText(h.Value)) && !has(h.Key):
			carried = append(carried, h)
		}
	}
	if states != nil && has(outbox.TraceHeader) {
		carried = append(carried, stream.Header{Key: outbox.TraceStateHeader, Value: bytes.Join(states, []byte(","))})
	}
	return carried
}

// isText reports whether any database can keep a value as a string.
func isText(value []byte) bool { return utf8.Valid(value) && !slices.Contains(value, 0) }

func deadLetter(namespace stream.Namespace, partition int, record stream.Record, cause string) events.DeadLetter {
	return events.DeadLetter{
		Cause: cause, Topic: namespace.Commands(), Partition: partition, Offset: record.Offset,
		Time:  clampYear(record.Time.UTC()),
		Key:   record.Key[:min(len(record.Key), maxDeadKey)],
		Value: record.Value[:min(len(record.Value), maxDeadValue)],
		Size:  len(record.Value) + record.Omitted,
	}
}

func addDeadLetter(ctx context.Context, o *outbox.Outbox, parcel *outbox.Parcel, namespace stream.Namespace, letter events.DeadLetter) error {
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
