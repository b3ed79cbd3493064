package processor

import (
	"context"
	"errors"
	"fmt"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/pipeline/outbox"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/events"
)

// RepairStore is the part of store.Store that repairs take.
type RepairStore interface {
	outbox.Store
	Format(ctx context.Context) (format.Format, error)
	RaiseFormat(ctx context.Context, to format.Format) error
	TakeOver(ctx context.Context, partitions []int, token string, active format.Format) error
	store.Beginner
}

// Repairs are what an operator may do to a partition that a processor will not serve. Each moves
// an offset under the same fence as a commit, so it is safe while processors run.
type Repairs struct {
	Namespace stream.Namespace
	Log       stream.Log
	Store     RepairStore
	Clock     clock.Clock
}

// Skipped is a record that a partition was moved past.
type Skipped struct {
	// Why is why the partition had stopped.
	Why    string
	Letter events.DeadLetter
	// Refusal is set if the dead-letter topic would not take Letter, which the caller must then show.
	Refusal error
}

// Skip dead-letters and rejects the record that a partition is stopped at.
func (r Repairs) Skip(ctx context.Context, number int) (Skipped, error) {
	stored, err := r.Store.Partitions(ctx)
	if err != nil {
		return Skipped{}, err
	}
	if number < 0 || number >= len(stored) {
		return Skipped{}, fmt.Errorf("there is no partition %d: the database has %d", number, len(stored))
	}
	p := stored[number]
	if p.Stuck == "" {
		return Skipped{}, fmt.Errorf("partition %d is not stopped at a command, so nothing was skipped", number)
	}
	record, err := r.stuckRecord(ctx, p)
	if err != nil {
		return Skipped{}, err
	}
	// Read after the token, so that an upgrade in between fences the commit.
	active, err := r.activeFormat(ctx)
	if err != nil {
		return Skipped{}, err
	}
	skipped := Skipped{Why: p.Stuck, Letter: deadLetter(r.Namespace, number, record, "skipped: "+p.Stuck)}
	var parcel outbox.Parcel
	if err = addDeadLetter(ctx, outbox.New(r.Store, r.Log, r.Namespace, r.Clock), &parcel, r.Namespace, skipped.Letter); err == nil {
		_, err = parcel.Send(ctx, r.Log, r.Clock)
	}
	if errors.Is(err, stream.ErrRefused) || errors.Is(err, stream.ErrNoTopic) {
		skipped.Refusal = err
	} else if err != nil {
		return Skipped{}, err
	}
	return skipped, store.Transact(ctx, r.Store, func(tx store.Tx) (err error) {
		var entries []store.Entry
		// A player whose documents cannot be read has no version to put in a rejection.
		// A record on the wrong partition gets none either: only its home may write that ledger entry.
		if request, unreadable := parseRecord(record); unreadable == nil && stream.PartitionOf(request.PlayerID, len(stored)) == number {
			if entries, err = r.rejection(ctx, tx, p, request, active); err != nil && !errors.Is(err, store.ErrUnstorable) {
				return err
			}
		}
		// A stopped partition's last owner commits nothing more under its token, so that can be used.
		past := store.Progress{Log: p.Log, Offset: p.Offset + 1, Position: p.Position + int64(len(entries))}
		return tx.Commit(ctx, store.Batch{Advances: []store.Advance{{Partition: number, Token: p.Token, From: p.Offset, To: past}}, Entries: entries})
	})
}

// rejection gives a skipped command a ledger entry, unless it has one. Otherwise each retry of it
// would stop the partition again. The next takeover publishes the entry and answers the sender.
func (r Repairs) rejection(ctx context.Context, tx store.Tx, p store.Partition, request *intake.Request, active format.Format) ([]store.Entry, error) {
	key := store.Request{PlayerID: request.PlayerID, ID: request.CanonicalID}
	if answers, err := tx.Answers(ctx, []store.Request{key}); err != nil || len(answers) > 0 {
		return nil, err
	}
	stored, err := tx.Players(ctx, []string{request.PlayerID})
	if err != nil {
		return nil, err
	}
	head, err := store.ReadHead(ctx, r.Store, p.Number, p.Position)
	if err != nil {
		return nil, err
	}
	world := state.NewWorld()
	world.AddPlayer(state.NewPlayer(request.PlayerID, p.Number))
	for _, owned := range stored {
		world.AddPlayer(state.LoadPlayer(owned))
	}
	checkReplyTo(r.Namespace, request)
	request.Payload, request.Invalid = nil, &events.Error{Code: events.NotAllowed, Message: "the command could not be committed, and an operator skipped it"}
	origin := state.Origin{Partition: p.Number, Position: p.Position + 1}
	decision, err := rules.Decide(world, request, rules.Setting{
		Format: active, Namespace: string(r.Namespace), Catalog: &catalog.Catalog{}, Now: r.Clock.Now(),
		Origin: origin, Previous: head, Log: p.Log, Offset: p.Offset,
	})
	return []store.Entry{{Origin: origin, Request: key, Event: decision.Encoded, ReplyTo: request.ReplyTo}}, err
}

// activeFormat first finishes an upgrade that was interrupted.
func (r Repairs) activeFormat(ctx context.Context) (format.Format, error) {
	active, err := r.Store.Format(ctx)
	if err != nil {
		return 0, err
	}
	if active == 0 {
		return 0, errors.New("the database has no settings: it was dropped or is being restored")
	}
	return active, r.Store.RaiseFormat(ctx, active)
}

func (r Repairs) stuckRecord(ctx context.Context, p store.Partition) (stream.Record, error) {
	topic, err := describe(ctx, r.Log, r.Namespace.Commands())
	if err != nil {
		return stream.Record{}, err
	}
	if topic.ID == p.Log {
		for record, err := range stream.Scan(ctx, r.Log, r.Namespace.Commands(), p.Number, p.Offset, p.Offset+1) {
			if err != nil {
				return stream.Record{}, fmt.Errorf("reading offset %d of partition %d: %w", p.Offset, p.Number, err)
			}
			return record, nil
		}
	}
	return stream.Record{}, fmt.Errorf("the record at offset %d of partition %d is gone; run `satchel partition rewind`", p.Offset, p.Number)
}

// Rewind moves each partition whose offset means nothing in the command log to the log's start,
// and says what it did. Commands that it meets again get their first answers.
func (r Repairs) Rewind(ctx context.Context) ([]string, error) {
	topic, err := describe(ctx, r.Log, r.Namespace.Commands())
	if err != nil {
		return nil, err
	}
	stored, err := r.Store.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	bounds, err := stream.MatchingBounds(ctx, r.Log, r.Namespace.Commands(), len(stored))
	if err != nil {
		return nil, err
	}
	var numbers []int
	var done []string
	for _, p := range stored {
		if why := Astray(p.Progress, topic.ID, bounds[p.Number]); why != "" {
			numbers = append(numbers, p.Number)
			done = append(done, fmt.Sprintf("partition %d goes on from offset %d: %s", p.Number, bounds[p.Number].Start, why))
		}
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	active, err := r.activeFormat(ctx)
	if err != nil {
		return nil, err
	}
	token := newToken(r.Clock)
	if err := r.Store.TakeOver(ctx, numbers, token, active); err != nil {
		return nil, err
	}
	if stored, err = r.Store.Partitions(ctx); err != nil {
		return nil, err
	}
	var advances []store.Advance
	for _, number := range numbers {
		start := store.Progress{Log: topic.ID, Offset: bounds[number].Start, Position: stored[number].Position}
		advances = append(advances, store.Advance{Partition: number, Token: token, From: stored[number].Offset, To: start})
	}
	return done, commitProgress(ctx, r.Store, advances...)
}
