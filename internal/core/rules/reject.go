package rules

import (
	"fmt"
	"strings"

	"github.com/satchel/satchel/pkg/events"
)

const maxEchoBytes = 1024

func reject(code events.Code, details events.Details, format string, args ...any) error {
	return &events.Error{Code: code, Message: fmt.Sprintf(format, args...), Details: details}
}

// refuse rejects a command over one definition or document, whose id is the format's first operand.
func refuse(code events.Code, id, format string, more ...any) error {
	return reject(code, events.Details{ID: id}, format, append([]any{id}, more...)...)
}

func undefined(what, id string) error {
	return reject(events.UnknownDefinition, events.Details{ID: id}, "the catalog has no %s %q", what, id)
}

func overLimit(id, what string, actual, limit int64) error {
	details := events.Details{ID: id, Limit: new(limit)}
	if actual <= maxAmount {
		details.Actual = new(actual)
	}
	return reject(events.LimitReached, details, "too many %s: the limit is %d", what, limit)
}

func insufficient(code events.Code, asset string, required, available int64) error {
	return reject(code, events.Details{Asset: asset, Required: new(required), Available: new(available)},
		"not enough %s: %d required, %d available", asset, required, available)
}

func noRoom(code events.Code, asset string, required, available, limit int64) error {
	return reject(code, events.Details{Asset: asset, Required: new(required), Available: new(available), Limit: new(limit)},
		"no room for %d of %s: %d would fit", required, asset, available)
}

func shortened(e events.Error) *events.Error {
	for _, text := range []*string{&e.Message, &e.Details.Field, &e.Details.ID, &e.Details.Asset} {
		*text = strings.ToValidUTF8((*text)[:min(len(*text), maxEchoBytes)], "")
	}
	return &e
}
