package query

import (
	"cmp"
	"context"
	"fmt"

	"github.com/satchel/satchel/pkg/events"
)

// Step is one change to an instance.
type Step struct {
	EventRef `bson:",inline"`
	// InstanceVersion counts the instance's changes from 1, its minting.
	InstanceVersion int64 `json:"instanceVersion" bson:"instanceVersion"`
	// From is the account that it left, if it moved. It went to Instance.Owner.
	From string `json:"from,omitempty" bson:"from,omitempty"`
	// Through lists the accounts that held it on the way, within the one command.
	Through []string       `json:"through,omitempty" bson:"through,omitempty"`
	Outcome events.Outcome `json:"outcome,omitempty" bson:"outcome,omitempty"`
	// Instance is as the step left it.
	Instance events.Instance `json:"instance" bson:"instance"`
}

// Key sorts an instance's steps by version, whatever the order in which they were seen.
func (s Step) Key() string {
	return Key(s.Instance.InstanceID, fmt.Sprintf("%016x", s.InstanceVersion))
}

// ProvenanceQuery selects a page of an instance's life.
type ProvenanceQuery struct {
	InstanceID string
	Cursor     string
	Limit      int
}

// Provenance is a page of an instance's life, oldest first.
type Provenance struct {
	// Current is the instance after its latest step, on every page.
	Current events.Instance `json:"current"`
	Steps   []Step          `json:"steps"`
	Next    string          `json:"next,omitempty"`
}

// Provenance returns an instance's life, or ErrNotFound.
func (r *Reader) Provenance(ctx context.Context, q ProvenanceQuery) (Provenance, error) {
	prefix := q.InstanceID + separator
	after, err := decodeCursor(q.Cursor, prefix)
	if err := cmp.Or(requireText("instance", q.InstanceID), bounded("limit", &q.Limit, DefaultPageSize, MaxPageSize), err); err != nil {
		return Provenance{}, err
	}
	end := q.InstanceID + afterSeparator
	return read(ctx, r, ProvenanceView, func(ctx context.Context, tables Tables) (life Provenance, err error) {
		latest, err := readAll[Step](ctx, tables, StepsTable, Span{From: prefix, Before: end, Backward: true, Limit: 1})
		if err != nil {
			return life, err
		}
		if len(latest) == 0 {
			return life, fmt.Errorf("instance %q: %w", q.InstanceID, ErrNotFound)
		}
		steps, err := readPage[Step](ctx, tables, StepsTable, Span{From: max(prefix, following(after)), Before: end, Limit: q.Limit})
		life.Current = latest[0].Instance
		life.Steps, life.Next = steps.cut()
		return life, err
	})
}
