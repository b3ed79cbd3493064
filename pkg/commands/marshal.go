package commands

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// MarshalJSON returns the record that the command topic takes. It fails on a missing payload and
// on text that is not UTF-8, since mending that could turn two ids into one.
func (c Command) MarshalJSON() ([]byte, error) {
	if c.Payload == nil {
		return nil, errors.New("the command has no payload")
	}
	return json.Marshal(&struct {
		RequestID       string    `json:"requestId"`
		PlayerID        string    `json:"playerId"`
		Type            string    `json:"type"`
		Payload         Payload   `json:"payload"`
		ExpectedVersion *int64    `json:"expectedVersion,omitzero"`
		OnceKey         string    `json:"onceKey,omitzero"`
		MustExist       bool      `json:"mustExist,omitzero"`
		Reason          string    `json:"reason,omitzero"`
		Actor           string    `json:"actor,omitzero"`
		ReplyTo         string    `json:"replyTo,omitzero"`
		Metadata        *Metadata `json:"metadata,omitzero"`
	}{
		c.RequestID, c.PlayerID, c.Payload.CommandType(), c.Payload,
		c.ExpectedVersion, c.OnceKey, c.MustExist, c.Reason, c.Actor, c.ReplyTo, c.Metadata,
	}, json.Deterministic(true))
}

// MarshalJSON writes each payload beside its type.
func (b Batch) MarshalJSON() ([]byte, error) {
	type step struct {
		Type    string  `json:"type"`
		Payload Payload `json:"payload"`
	}
	steps := make([]step, len(b.Commands))
	for i, payload := range b.Commands {
		if payload == nil {
			return nil, fmt.Errorf("command %d of the batch has no payload", i)
		}
		steps[i] = step{payload.CommandType(), payload}
	}
	return json.Marshal(&struct {
		Commands []step `json:"commands"`
	}{steps}, json.Deterministic(true))
}
