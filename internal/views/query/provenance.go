package query

import (
	"cmp"
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/satchel/satchel/pkg/events"
)

// ProvenanceCollection holds [StepDocument] documents.
const ProvenanceCollection = "steps"

// Step is one change to an instance.
type Step struct {
	EventRef `bson:",inline"`
	// InstanceVersion counts the instance's changes from 1, its minting.
	InstanceVersion int64 `json:"instanceVersion" bson:"instanceVersion"`
	// From is the account that it left, if it moved. It went to Instance.Owner.
	From    string         `json:"from,omitempty" bson:"from,omitempty"`
	Outcome events.Outcome `json:"outcome,omitempty" bson:"outcome,omitempty"`
	// Instance is as the step left it.
	Instance events.Instance `json:"instance" bson:"instance"`
}

// StepDocument is a Step as it is stored.
type StepDocument struct {
	ID   string `bson:"_id"`
	Step `bson:",inline"`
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
	stepsAfter := func(key string) bson.M {
		return bson.M{"_id": bson.M{"$gt": key, "$lt": q.InstanceID + afterSeparator}}
	}
	var life Provenance
	err = r.registry.Snapshot(ctx, func(ctx context.Context) error {
		latest, err := find[Step](ctx, r, ProvenanceView, ProvenanceCollection, stepsAfter(prefix),
			options.Find().SetSort(bson.M{"_id": -1}).SetLimit(1))
		if err != nil {
			return err
		}
		if len(latest) == 0 {
			return fmt.Errorf("instance %q: %w", q.InstanceID, ErrNotFound)
		}
		steps, err := find[Step](ctx, r, ProvenanceView, ProvenanceCollection, stepsAfter(max(prefix, after)),
			byID().SetLimit(int64(q.Limit+1)))
		life.Current = latest[0].Instance
		life.Steps, life.Next = cut(steps, q.Limit, Step.Key)
		return err
	})
	return life, err
}
