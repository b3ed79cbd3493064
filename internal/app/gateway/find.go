package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/internal/views/fold"
	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// maxMatches bounds each kind of match: every player may use the same request id.
const maxMatches = 50

type findInput struct {
	ID string `query:"id" required:"true" maxLength:"160" doc:"Any id, an account such as player:p1, or 8 or more characters that start a generated id."`
}

type match struct {
	Kind  string       `json:"kind" doc:"player, guild, instance, mail, trade, order or request."`
	ID    string       `json:"id"`
	By    string       `json:"by,omitempty" doc:"What matched, if not its own id: account or onceKey."`
	Entry *query.Entry `json:"entry,omitempty" doc:"A request, as its player's history has it."`
}

type matches struct {
	Items      []match `json:"items"`
	Truncated  bool    `json:"truncated" doc:"More than 50 of one kind match."`
	Incomplete bool    `json:"incomplete" doc:"A view has not been built, so requests, accounts or shortened ids may have been missed."`
}

func (g *gateway) addFindRoute() {
	get(g, "/v1/find", "find", "Everything that an id could mean", g.find)
}

// find fails if any lookup does, so that an outage never passes for "not found".
func (g *gateway) find(ctx context.Context, in *findInput) (found matches, _ error) {
	text := strings.TrimSpace(in.ID)
	if err := g.findAs(ctx, &found, "", text); err != nil {
		return found, err
	}
	// Pages and postings put a kind before an id.
	if i := strings.IndexAny(text, ": "); i > 0 {
		if err := g.findAs(ctx, &found, strings.ToLower(text[:i]), text[i+1:]); err != nil {
			return found, err
		}
	}
	if len(found.Items) == 0 {
		return found, g.replays.checkAll(ctx)
	}
	return found, nil
}

// findAs adds the matches of one kind, or of any for "".
func (g *gateway) findAs(ctx context.Context, found *matches, kind, id string) error {
	if intake.CheckID(id) != nil {
		return nil
	}
	for _, search := range []func(context.Context, string) ([]match, bool, error){
		g.findPlayer, g.findGuild, g.findDocuments, g.findAccount, g.findRequests, g.findOnceKey,
	} {
		items, more, err := search(ctx, id)
		if errors.Is(err, query.ErrNotBuilt) {
			found.Incomplete = true
		} else if err != nil {
			return err
		}
		for _, m := range items {
			if kind == "" || kind == cmp.Or(m.By, m.Kind) {
				found.Items, found.Truncated = append(found.Items, m), found.Truncated || more
			}
		}
	}
	return nil
}

// findPlayer counts one who has only been sent something, or only been refused.
func (g *gateway) findPlayer(ctx context.Context, playerID string) (_ []match, more bool, _ error) {
	held, err := g.players.Lobby(ctx, playerID, 0)
	if err != nil {
		return nil, false, err
	}
	if held.Profile.Version == 0 {
		if history, err := g.views.Audit(ctx, query.AuditQuery{Player: playerID, Limit: 1}); len(history.Entries) == 0 {
			return nil, false, err
		}
	}
	return []match{{Kind: "player", ID: playerID}}, false, nil
}

func (g *gateway) findGuild(ctx context.Context, guildID string) (_ []match, more bool, _ error) {
	guild, err := store.Find[*state.Guild](ctx, g.documents, guildID)
	if guild == nil {
		return nil, false, err
	}
	return []match{{Kind: "guild", ID: guildID}}, false, err
}

// findDocuments asks the state first, so that a whole id needs no projector.
func (g *gateway) findDocuments(ctx context.Context, start string) (found []match, more bool, _ error) {
	if start = strings.ToLower(start); len(start) < query.ShortID {
		return nil, false, nil
	}
	whole, err := g.documents.Documents(ctx, []state.Key{{Kind: state.KindInstance, ID: start}, {Kind: state.KindTrade, ID: start}, {Kind: state.KindOrder, ID: start}})
	if err != nil {
		return nil, false, err
	}
	if len(whole) > 0 {
		return []match{{Kind: string(whole[0].Key().Kind), ID: start}}, false, nil
	}
	if mail, err := store.FindMail(ctx, g.documents, start, time.Now()); mail != nil || err != nil {
		return []match{{Kind: "mail", ID: start}}, false, err
	}
	found, _, err = tagged(ctx, g, query.DocumentTag(start), maxMatches, func(e *events.Event) (named []match, _ error) {
		for _, name := range fold.DocumentsOf(&e.Data) {
			if kind, id, _ := strings.Cut(name, ":"); strings.HasPrefix(id, start) {
				named = append(named, match{Kind: kind, ID: id})
			}
		}
		return named, nil
	})
	slices.SortFunc(found, func(a, b match) int { return strings.Compare(a.ID, b.ID) })
	return slices.Compact(found), false, err
}

func (g *gateway) findAccount(ctx context.Context, accountID string) ([]match, bool, error) {
	players, more, err := g.views.AccountPlayers(ctx, accountID, maxMatches)
	var found []match
	for _, playerID := range players {
		held, err := g.players.Lobby(ctx, playerID, 0)
		if err != nil {
			return nil, false, err
		}
		if held.Profile.AccountID == accountID {
			found = append(found, match{Kind: "player", ID: playerID, By: "account"})
		}
	}
	return found, more, err
}

func (g *gateway) findRequests(ctx context.Context, requestID string) ([]match, bool, error) {
	requestID = intake.CanonicalID(requestID)
	return tagged(ctx, g, query.RequestTag(requestID), maxMatches, func(e *events.Event) ([]match, error) {
		if intake.CanonicalID(e.Data.RequestID) != requestID {
			return nil, nil
		}
		return requestMatch(e, "")
	})
}

func (g *gateway) findOnceKey(ctx context.Context, key string) (_ []match, more bool, _ error) {
	spent, err := store.Find[*state.OnceKey](ctx, g.documents, key)
	if spent == nil {
		return nil, false, err
	}
	e, err := eventAt(ctx, g.fresh.ledger, spent.WrittenBy)
	if e == nil {
		return nil, false, err
	}
	found, err := requestMatch(e, "onceKey")
	return found, false, err
}

func requestMatch(e *events.Event, by string) ([]match, error) {
	entry, err := fold.EntryFor(e.Subject, e)
	return []match{{"request", e.Data.RequestID, by, entry}}, err
}

// tagged reads from the ledger the events that may have a tag, and keeps what pick makes of each.
func tagged[T any](ctx context.Context, g *gateway, tag query.Tag, limit int, pick func(*events.Event) ([]T, error)) (_ []T, more bool, _ error) {
	origins, more, err := g.views.Tagged(ctx, tag, limit)
	if err != nil {
		return nil, false, err
	}
	picked, err := inParallel(ctx, origins, func(ctx context.Context, at state.Origin) ([]T, error) {
		e, err := eventAt(ctx, g.fresh.ledger, at)
		if e == nil {
			return nil, cmp.Or(err, g.replays.checkAll(ctx))
		}
		return pick(e)
	})
	return slices.Concat(picked...), more, err
}
