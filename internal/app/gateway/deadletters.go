package gateway

import (
	"context"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/log/deadletter"
)

// previewBytes is how much of a dead letter's key and value is shown.
const previewBytes = 1024

type deadLetters struct {
	Items []deadLetter `json:"items"`
	Total int64        `json:"total" doc:"The records on the dead-letter topic."`
}

type deadLetter struct {
	Cause     string    `json:"cause"`
	Topic     string    `json:"topic"`
	Partition int       `json:"partition"`
	Offset    int64     `json:"offset"`
	Time      time.Time `json:"time"`
	Key       string    `json:"key" doc:"Its first KiB, as text."`
	Value     string    `json:"value" doc:"Its first KiB, as text."`
	Size      int       `json:"size" doc:"The whole value's, in bytes."`
}

type deadLettersInput struct {
	Limit int `query:"limit" default:"50" minimum:"1" maximum:"200"`
}

func (g *gateway) readDeadLetters(ctx context.Context, in *deadLettersInput) (deadLetters, error) {
	letters, total, err := deadletter.Latest(ctx, g.log, g.namespace, in.Limit, previewBytes)
	latest := deadLetters{Total: total}
	for _, l := range letters {
		latest.Items = append(latest.Items, deadLetter{l.Cause, l.Topic, l.Partition, l.Offset, l.Time, preview(l.Key), preview(l.Value), l.Size})
	}
	return latest, err
}

func preview(raw []byte) string {
	return strings.ToValidUTF8(string(raw[:min(len(raw), previewBytes)]), "\ufffd")
}
