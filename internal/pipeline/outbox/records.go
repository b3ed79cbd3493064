package outbox

import (
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/store"
)

const (
	// TraceHeader passes from a command to its event and result.
	TraceHeader = "traceparent"
	// TraceStateHeader goes with TraceHeader.
	TraceStateHeader = "tracestate"
	// CorrelationHeader passes from a command to its result.
	CorrelationHeader = "satchel-correlation"
	// replyToHeader is on an event so that replay can restore its ledger entry whole.
	replyToHeader = "satchel-reply-to"
)

// contentType is how CloudEvents' Kafka binding recognises a structured event.
var contentType = []stream.Header{{Key: "content-type", Value: []byte("application/cloudevents+json")}}

// EventRecord is a ledger entry as it is published.
func EventRecord(entry store.Entry) stream.Record {
	headers := append(contentType[:1:1], traceHeaders(entry)...)
	headers = append(headers, header(replyToHeader, entry.ReplyTo)...)
	return stream.Record{Key: []byte(entry.Request.PlayerID), Value: entry.Event, Headers: headers}
}

// EntryOf is the inverse of EventRecord, given the record's decoded event and canonical request id.
func EntryOf(record stream.Record, event *state.Event, canonicalID string) store.Entry {
	return store.Entry{
		Origin:     state.Origin{Partition: event.Data.Partition, Position: event.Data.Position},
		Request:    store.Request{PlayerID: event.Subject, ID: canonicalID},
		Event:      record.Value,
		ReplyTo:    HeaderValue(record.Headers, replyToHeader),
		Trace:      HeaderValue(record.Headers, TraceHeader),
		TraceState: HeaderValue(record.Headers, TraceStateHeader),
	}
}

// HeaderValue returns the first header with a key, or "".
func HeaderValue(headers []stream.Header, key string) string {
	for _, h := range headers {
		if h.Key == key {
			return string(h.Value)
		}
	}
	return ""
}

func traceHeaders(entry store.Entry) []stream.Header {
	return append(header(TraceHeader, entry.Trace), header(TraceStateHeader, entry.TraceState)...)
}

func header(key, value string) []stream.Header {
	if value == "" {
		return nil
	}
	return []stream.Header{{Key: key, Value: []byte(value)}}
}
