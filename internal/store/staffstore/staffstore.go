// Package staffstore keeps what gateways must share about staff: sign-ins, and actions that wait or
// run. None of it is part of the game's state, and all of it expires.
package staffstore

import (
	"context"
	"errors"
	"time"
)

// ErrChanged means that a record is no longer at the version read, or exists though it was to be new.
var ErrChanged = errors.New("the record was changed by someone else")

// Record is one stored value.
type Record struct {
	ID string `bson:"_id"`
	// Version counts the writes. It is 0 for a record that is not stored.
	Version int64 `bson:"version"`
	// List, unless it is empty, names the list that the record is on.
	List      string    `bson:"list"`
	ExpiresAt time.Time `bson:"expiresAt"`
	Body      []byte    `bson:"body"`
}

// Store never returns an expired record. A write is durable, and seen by all, when its call returns.
type Store interface {
	// Prepare makes the store ready. It may be repeated.
	Prepare(ctx context.Context) error
	// Get returns a record at version 0 if there is none.
	Get(ctx context.Context, id string) (Record, error)
	// Put stores the next version of a record, or fails with ErrChanged.
	Put(ctx context.Context, record Record) error
	Delete(ctx context.Context, id string) error
	// List returns up to limit records of a list, the last to expire first.
	List(ctx context.Context, list string, limit int) ([]Record, error)
}
