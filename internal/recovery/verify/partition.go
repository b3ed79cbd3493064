package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/log/stream"
	"github.com/satchel/satchel/internal/recovery/eventlog"
	"github.com/satchel/satchel/internal/store"
)

const ledgerPage = 1000

// partitionCheck holds one partition's events against the ledger, and works out the documents
// and totals that they lead to.
type partitionCheck struct {
	*run
	number int
	bounds stream.Bounds
	// published was read before bounds, and position after.
	published, position int64

	survey *eventlog.Survey
	minted supplies
	owed   debts
}

func (p *partitionCheck) check(ctx context.Context) error {
	if err := p.checkTopic(ctx); err != nil {
		return err
	}
	p.minted, p.owed = supplies{}, debts{}
	err := eventlog.Fold{
		Partition: p.number,
		Budget:    p.Memory / p.Workers,
		Read:      func(first bool, apply func(*state.Event)) error { return p.read(ctx, first, apply) },
		Done:      p.expectPlayers,
	}.Run()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.supply.merge(p.minted)
	maps.Copy(p.postedDebts, p.owed)
	p.report.Foreign += p.survey.Foreign
	p.report.Unpublished += max(0, p.position-p.survey.Last.Position)
	p.survey, p.minted, p.owed = nil, nil, nil
	return err
}

func (p *partitionCheck) checkTopic(ctx context.Context) error {
	p.survey = p.topic.Survey(p.number)
	err := p.survey.Extend(ctx, p.bounds, nil)
	damage, damaged := errors.AsType[*eventlog.DamageError](err)
	switch last := p.survey.Last.Position; {
	case damaged:
		p.findings.addf(CheckLog, p.number, "the event topic %s", damage.Problem)
	case err != nil:
		return err
	case last < p.published:
		p.findings.addf(CheckLog, p.number, "the event topic ends at position %d, but %d was published: %s", last, p.published, eventlog.RepublishHint)
	case last > p.position:
		p.findings.addf(CheckLog, p.number, "the database is at position %d and the event topic at %d, as after a restore: run `satchel replay --all`", p.position, last)
	}
	return nil
}

// read passes on the events up to the snapshot's position: from the topic as far as it goes, and
// then from the ledger. The first reading also makes the checks that need each event only once.
func (p *partitionCheck) read(ctx context.Context, first bool, apply func(*state.Event)) error {
	ledger := ledgerCursor{store: p.Store, partition: p.number}
	use := func(event *state.Event, encoded []byte) error {
		apply(event)
		if !first {
			return nil
		}
		entry, err := ledger.seek(ctx, event.Data.Position)
		if err != nil {
			return err
		}
		p.checkEntry(entry, event, encoded)
		p.minted.post(event.Data.Postings)
		p.owed.post(event)
		p.advance(event.Data.Position)
		return p.expectShared(event.Documents())
	}
	err := p.survey.Events(ctx, func(event *state.Event, record stream.Record) error {
		if event.Data.Position > p.position {
			return nil
		}
		return use(event, record.Value)
	})
	for position := p.survey.Last.Position + 1; err == nil && position <= p.position; position++ {
		var entry *store.Entry
		if entry, err = ledger.seek(ctx, position); err != nil {
			break
		}
		event, problem := decodeEntry(entry)
		if problem == nil {
			err = use(event, entry.Event)
			continue
		}
		if first {
			p.findings.addf(CheckLedger, p.number, "position %d is not on the event topic, and %v", position, problem)
		}
		if entry == nil {
			position = ledger.nextOr(p.position+1) - 1
		}
	}
	return err
}

func decodeEntry(entry *store.Entry) (*state.Event, error) {
	if entry == nil {
		return nil, errors.New("the ledger lacks it too")
	}
	event, err := state.Decode(entry.Event)
	if err != nil {
		return nil, fmt.Errorf("the ledger's copy is unreadable: %w", err)
	}
	if (state.Origin{Partition: event.Data.Partition, Position: event.Data.Position}) != entry.Origin {
		return nil, errors.New("the ledger has another event in its place")
	}
	return event, nil
}

func (p *partitionCheck) checkEntry(entry *store.Entry, event *state.Event, encoded []byte) {
	var field, message string
	switch {
	case entry == nil:
		message = "the event is on the topic and not in the ledger"
	case !bytes.Equal(entry.Event, encoded):
		field, message = "event", "the ledger and the topic hold different events"
	case entry.Request != store.Request{PlayerID: event.Subject, ID: intake.CanonicalID(event.Data.RequestID)}:
		field, message = "request", fmt.Sprintf("the entry is filed under %q of player %q, not %q", entry.Request.ID, entry.Request.PlayerID, event.Data.RequestID)
	default:
		return
	}
	p.findings.add(Finding{
		Check: CheckLedger, Partition: &p.number, Player: event.Subject,
		Document: fmt.Sprintf("ledger entry %d", event.Data.Position), Field: field, Message: message,
	})
}

// advance reports progress at each full page and at the partition's end.
func (p *partitionCheck) advance(position int64) {
	if p.Progress == nil || position%ledgerPage != 0 && position != p.position {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += (position-1)%ledgerPage + 1
	p.Progress(p.done, p.report.Events)
}

// ledgerCursor reads a partition's ledger forwards, a page at a time.
type ledgerCursor struct {
	store     Store
	partition int
	page      []store.Entry
	ended     bool
}

// seek returns nil if there is no entry at the position, which is never below the last one asked for.
func (c *ledgerCursor) seek(ctx context.Context, position int64) (*store.Entry, error) {
	for len(c.page) > 0 && c.page[0].Position < position {
		c.page = c.page[1:]
	}
	if len(c.page) == 0 && !c.ended {
		var err error
		if c.page, err = c.store.Ledger(ctx, c.partition, position-1, ledgerPage); err != nil {
			return nil, fmt.Errorf("reading the ledger: %w", err)
		}
		c.ended = len(c.page) == 0
	}
	if c.ended || c.page[0].Position != position {
		return nil, nil
	}
	return &c.page[0], nil
}

// nextOr returns the first position that the ledger has from the last seek on, or else end.
func (c *ledgerCursor) nextOr(end int64) int64 {
	if c.ended {
		return end
	}
	return c.page[0].Position
}
