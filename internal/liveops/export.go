package liveops

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// exportPage keeps a page of the largest events to 50 MiB.
const exportPage = 100

// ExportReader reads all of the state that concerns a player.
type ExportReader interface {
	store.PlayerReader
	store.DocumentReader
	store.EscrowReader
	store.GuildReader
	store.LedgerReader
}

// AuditReader reads the audit view, as *query.Reader does.
type AuditReader interface {
	Audit(ctx context.Context, q query.AuditQuery) (query.AuditPage, error)
}

// Exported says what an export could not.
type Exported struct {
	// Unknown is set if the player never had a command applied.
	Unknown bool
	// WithoutOthers is set if there is no audit view, so that other players' commands were left out.
	WithoutOthers bool
}

// Export writes one JSON object of all that is held about a player, a page at a time. Each part is
// as of the moment at which it was read.
func Export(ctx context.Context, out io.Writer, db ExportReader, audit AuditReader, playerID string) (Exported, error) {
	held, err := db.Inventory(ctx, playerID)
	if err != nil {
		return Exported{}, err
	}
	broadcasts, err := store.Find[*state.Broadcasts](ctx, db, state.BroadcastsID)
	if err != nil {
		return Exported{}, err
	}
	x := &export{Exported: Exported{Unknown: held.Profile.Version == 0}, db: db, playerID: playerID}
	x.out = jsontext.NewEncoder(out, jsontext.WithIndent("  "), json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	now := time.Now().UTC()
	x.token(jsontext.BeginObject)
	member(x, "playerId", playerID)
	member(x, "exportedAt", now)
	member(x, "profile", held.Profile)
	member(x, "slots", held.Slots)
	member(x, "instances", held.Instances)
	member(x, "counters", held.Counters)
	member(x, "broadcasts", broadcasts.WaitingFor(&held.Profile, now))
	escrows(ctx, x, "mail", db.OpenMail, store.Recipient, store.Sender)
	escrows(ctx, x, "trades", db.OpenTrades, store.Recipient, store.Sender)
	escrows(ctx, x, "orders", db.OpenOrders, store.Sender, store.Bidder)
	x.array("guilds", func() error {
		return pages(x, func(p store.Paging) (store.Page[*state.Guild], error) { return db.PlayerGuilds(ctx, playerID, p) })
	})
	x.array("history", func() error { return x.history(ctx) })
	member(x, "onceKeys", x.onceKeys)
	x.array("othersCommands", func() error { return x.othersCommands(ctx, audit) })
	x.token(jsontext.EndObject)
	return x.Exported, x.err
}

// export writes nothing after its first error, so that what fails is never whole JSON.
type export struct {
	Exported
	db       ExportReader
	playerID string
	out      *jsontext.Encoder
	err      error
	onceKeys []*state.OnceKey
}

func (x *export) token(token jsontext.Token) {
	if x.err == nil {
		x.err = x.out.WriteToken(token)
	}
}

func member[T any](x *export, name string, value T) {
	if x.token(jsontext.String(name)); x.err == nil {
		x.err = json.MarshalEncode(x.out, value)
	}
}

func (x *export) array(name string, fill func() error) {
	x.token(jsontext.String(name))
	if x.token(jsontext.BeginArray); x.err == nil {
		x.err = fill()
	}
	x.token(jsontext.EndArray)
}

func pages[D state.Document](x *export, read func(store.Paging) (store.Page[D], error)) error {
	for paging := (store.Paging{Limit: exportPage}); ; {
		page, err := read(paging)
		for _, document := range page.Items {
			err = cmp.Or(err, json.MarshalEncode(x.out, document))
		}
		if paging.Cursor = page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}

func escrows[D state.Document](ctx context.Context, x *export, name string,
	read func(context.Context, store.Party, string, time.Time, store.Paging) (store.Page[D], error), parties ...store.Party,
) {
	// One that is past its deadline holds its goods until it is swept.
	beforeAnyDeadline := time.Unix(0, 0)
	x.array(name, func() (err error) {
		for _, party := range parties {
			if err = pages(x, func(p store.Paging) (store.Page[D], error) { return read(ctx, party, x.playerID, beforeAnyDeadline, p) }); err != nil {
				break
			}
		}
		return err
	})
}

// ownEvent has what changed in place of the replay section, which also holds other players' documents.
type ownEvent struct {
	events.Event
	Changed events.Changed `json:"changed,omitzero"`
}

// history comes from the ledger, which unlike the audit view never lags or forgets.
func (x *export) history(ctx context.Context) error {
	requests, err := x.db.Requests(ctx, x.playerID)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(requests, exportPage) {
		entries, err := x.db.Answers(ctx, part)
		if err != nil {
			return err
		}
		slices.SortFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Position, b.Position) })
		for _, entry := range entries {
			e, err := state.Decode(entry.Event)
			if err != nil {
				return err
			}
			x.onceKeys = append(x.onceKeys, e.Data.Replay.Effects.OnceKeys...)
			if err := json.MarshalEncode(x.out, ownEvent{events.Event{Envelope: e.Envelope, Data: e.Data.Data}, e.Result().Changed}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *export) othersCommands(ctx context.Context, audit AuditReader) error {
	for q := (query.AuditQuery{Player: x.playerID, Limit: exportPage}); ; {
		page, err := audit.Audit(ctx, q)
		if x.WithoutOthers = errors.Is(err, query.ErrNotBuilt); x.WithoutOthers {
			return nil
		}
		for _, entry := range page.Entries {
			if entry.PlayerID != x.playerID {
				err = cmp.Or(err, json.MarshalEncode(x.out, entry))
			}
		}
		if q.Cursor = page.Next; err != nil || page.Next == "" {
			return err
		}
	}
}
