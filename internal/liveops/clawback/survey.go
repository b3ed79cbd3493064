package clawback

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// survey turns events into a script. It keeps those that touch an account which the incident may have reached.
type survey struct {
	script
	db        Database
	selection Selection
	catalogs  map[string]*catalog.Catalog

	// reached has, for each such account, the version of its player at the last event read.
	reached map[name]int64
	// changes are what the script adds to the stackable holdings of players and vaults.
	changes map[holding]int64
	// vaults are as the script leaves them, and stakes as it finds them.
	vaults map[name]commands.Goods
	stakes map[stake]int64
	// closed has the players who have left.
	closed map[string]bool
	// holders are the players whose goods the escrows hold, or held when staff closed them.
	holders map[name]name
	// shields has, by the account of a bid, how much of the same currency its auction sells.
	shields     map[name]int64
	listingFees map[string]payment

	selected map[facts]span
	// unmatched has the selection's values that no selected step has had.
	unmatched Selection
	// requests has a hash of each selected event's request.
	requests map[uint64]bool
	// heading names the first selected event, and began is its time.
	heading Heading
	began   time.Time
	// spent has a hash of each request id that a run has used.
	spent   map[uint64]bool
	runs    map[name]*earlierRun
	summary Summary
}

// earlierRun is the commands of all runs of one selection.
type earlierRun struct {
	selection Selection
	last      time.Time
}

func newSurvey(db Database, selection Selection) *survey {
	return &survey{
		script: script{names: newNames()}, db: db, selection: selection, catalogs: map[string]*catalog.Catalog{},
		reached: map[name]int64{}, changes: map[holding]int64{}, vaults: map[name]commands.Goods{}, stakes: map[stake]int64{},
		holders: map[name]name{}, shields: map[name]int64{}, listingFees: map[string]payment{},
		selected: map[facts]span{}, requests: map[uint64]bool{}, runs: map[name]*earlierRun{}, closed: map[string]bool{},
		heading: Heading{Selection: selection}, spent: map[uint64]bool{}, unmatched: selection,
	}
}

func (s *survey) read(ctx context.Context, e *state.Event) error {
	s.summary.Events++
	run := s.noteRun(e)
	if e.Data.Status != events.Applied {
		return nil
	}
	escrows := imagesOf(e)
	steps := stepsOf(e, escrows)
	kinds, matters := make([]actKind, len(steps)), false
	for i, st := range steps {
		kind, err := s.kindOfStep(ctx, e, st, run)
		if err != nil {
			return err
		}
		kinds[i], matters = kind, matters || kind != dealing
	}
	if matters || slices.ContainsFunc(e.Data.Postings, func(p events.Posting) bool { return s.hasReached(p.From) || s.hasReached(p.To) }) {
		if err := s.noteListingFees(ctx, e, steps); err != nil {
			return err
		}
		s.note(e, escrows)
		for i, st := range steps {
			s.addStep(st, e.Subject, escrows, kinds[i], run)
		}
	} else {
		s.noteStakes(e)
	}
	if subject := playerKind + ":" + e.Subject; s.hasReached(subject) {
		s.reached[s.of(subject)] = e.Data.Version
	}
	return nil
}

func (s *survey) hasReached(account string) bool {
	_, reached := s.reached[s.known[account]]
	return reached
}

// noteRun names the run that sent an event's command, if one did.
func (s *survey) noteRun(e *state.Event) name {
	text := e.Data.Metadata[selectionKey]
	var selection Selection
	if text == "" || !isStaffs(e.Data.Command) || json.Unmarshal([]byte(text), &selection) != nil {
		return 0
	}
	id := s.of(text)
	if s.runs[id] == nil {
		s.runs[id] = &earlierRun{selection: selection}
	}
	run := s.runs[id]
	if s.spent[hashOf("", e.Data.RequestID)] = true; e.Time.After(run.last) {
		run.last = e.Time
	}
	return id
}

var requestSeed = maphash.MakeSeed()

func hashOf(playerID, requestID string) uint64 {
	return maphash.Comparable(requestSeed, store.Request{PlayerID: playerID, ID: intake.CanonicalID(requestID)})
}

func isStaffs(command string) bool { return strings.HasPrefix(command, intake.AdminPrefix) }

// kindOfStep is dealing for any step of a player that was not selected.
func (s *survey) kindOfStep(ctx context.Context, e *state.Event, st step, run name) (actKind, error) {
	isReversal := st.Command == (commands.AdminReverse{}).CommandType()
	switch {
	case run != 0, isReversal && s.requests[hashOf(e.Subject, st.RequestID)]:
		return repairing, nil
	case isReversal:
		return reversing, nil
	case isStaffs(st.Command):
		return confiscating, nil
	}
	f, when := facts{st.OfferID, st.LootID, e.Data.Catalog, e.Data.Reason, e.Subject}, span{e.Time, e.Time}
	if !s.selection.matchesEvent(f, when) || !st.makes() {
		return dealing, nil
	}
	if len(e.Data.Steps) == 0 {
		if err := s.inferFacts(ctx, &f, st); err != nil {
			return dealing, err
		}
	}
	tables := []string{f.loot}
	for _, draw := range st.Draws {
		if slices.Contains(s.selection.Loot, draw.Table) {
			f.loot, tables = draw.Table, append(tables, draw.Table)
		}
	}
	if !s.selection.matches(f, when) {
		return dealing, nil
	}
	s.unmatched.drop(f, tables)
	if earlier, seen := s.selected[f]; seen {
		when.first = earlier.first
	}
	s.selected[f], s.requests[hashOf(e.Subject, e.Data.RequestID)] = when, true
	if s.summary.Selected++; s.began.IsZero() || cmp.Or(e.Time.Compare(s.began), cmp.Compare(e.Subject, s.heading.Player)) < 0 {
		s.began, s.heading.Player, s.heading.RequestID = e.Time, e.Subject, intake.CanonicalID(e.Data.RequestID)
	}
	return exploiting, nil
}

// inferFacts works out the offer or the table of a format 1 step from its postings and its catalog.
func (s *survey) inferFacts(ctx context.Context, f *facts, st step) error {
	if len(s.selection.Offers)+len(s.selection.Loot) == 0 {
		return nil
	}
	c, err := s.catalog(ctx, f.catalog)
	if err != nil {
		return err
	}
	if c == nil {
		return fmt.Errorf("format 1 events name no offer or loot table, and their catalog %s is not saved: select them in another way", f.catalog)
	}
	for _, id := range s.selection.Offers {
		if offer := c.Offers[id]; offer != nil && st.bought(offer) {
			f.offer = id
		}
	}
	if used := st.postings[0]; used.To == "sink:use" && c.Items[idOf(used.Asset)] != nil && c.Items[idOf(used.Asset)].Use != nil {
		f.loot = c.Items[idOf(used.Asset)].Use.Loot
	} else if len(s.selection.Loot) > 0 && used.From == "source:loot" {
		s.summary.UnnamedLoot++
	}
	return nil
}

// catalog returns nil for one that is not saved.
func (s *survey) catalog(ctx context.Context, hash string) (*catalog.Catalog, error) {
	if _, asked := s.catalogs[hash]; !asked {
		text, err := s.db.Catalog(ctx, hash)
		if s.catalogs[hash] = nil; err != nil || len(text) == 0 {
			return nil, err
		}
		if s.catalogs[hash], err = catalog.Parse(text); err != nil {
			return nil, fmt.Errorf("catalog %s: %w", hash, err)
		}
	}
	return s.catalogs[hash], nil
}

// noteListingFees reckons the fee of an order that was listed before the script by the catalog of its first event there.
func (s *survey) noteListingFees(ctx context.Context, e *state.Event, steps []step) error {
	for _, order := range e.Data.Replay.Effects.Orders {
		account, fee := orderKind+":"+order.ID, payment{holding: holding{s.player(order.From), s.of("currency:" + order.Currency)}}
		switch {
		case s.hasReached(account):
		case order.Version == 1:
			fee.amount = feeBeside(steps, account)
		default:
			c, err := s.catalog(ctx, e.Data.Catalog)
			if err != nil {
				return err
			}
			if c != nil {
				fee.amount = share(order.Price, c.Market.ListingFeeBasisPoints, 10_000)
			}
		}
		if fee.amount > 0 {
			s.listingFees[order.ID] = fee
		}
	}
	return nil
}

// note records what an event of the script says of its accounts.
func (s *survey) note(e *state.Event, escrows images) {
	for _, p := range e.Data.Postings {
		s.reach(p.From, p, -p.Amount)
		s.reach(p.To, p, p.Amount)
	}
	for _, vault := range e.Data.Replay.Effects.Vaults {
		account, goods := vault.Holds()
		s.vaults[s.of(account)] = goods
	}
	for account, document := range escrows {
		switch escrow := state.EscrowOf(document); {
		case escrow.Status != state.Open && !isStaffs(e.Data.Command):
			delete(s.holders, s.known[account])
		case kindOf(account) == mailKind:
			s.holders[s.of(account)] = s.player(escrow.To)
		default:
			s.holders[s.of(account)] = s.player(escrow.From)
		}
		if order, ok := document.(*state.Order); ok && order.Bidder != "" {
			bid := s.of(bidKind + ":" + order.ID)
			s.holders[bid] = s.player(order.Bidder)
			if own := order.Goods.Currencies[order.Currency]; own > 0 {
				s.shields[bid] = own
			}
		}
	}
}

func (s *survey) reach(text string, p events.Posting, amount int64) {
	account := s.account(text)
	if _, reached := s.reached[account]; !reached && account != 0 {
		s.reached[account] = 0
	}
	if kind := kindOf(text); p.InstanceID == "" && (kind == playerKind || kind == guildKind) {
		s.changes[holding{account, s.of(p.Asset)}] += amount
	}
}

// noteStakes follows the vaults that the incident has yet to reach.
func (s *survey) noteStakes(e *state.Event) {
	for _, p := range e.Data.Postings {
		switch {
		case p.InstanceID != "":
		case kindOf(p.To) == guildKind:
			add(s.stakes, stake{holding{s.of(p.To), s.of(p.Asset)}, s.player(e.Subject)}, p.Amount)
		case kindOf(p.From) == guildKind:
			lower(s.stakes, stake{holding{s.of(p.From), s.of(p.Asset)}, s.player(e.Subject)}, p.Amount)
		}
	}
}

func (s *survey) relations() map[name]relation {
	relations := map[name]relation{0: overlapping}
	for id, run := range s.runs {
		for f, when := range s.selected {
			if !when.first.After(run.last) && run.selection.matches(f, when) {
				if relations[id] = overlapping; s.texts[id] == s.selection.String() {
					relations[id] = identical
				}
				break
			}
		}
	}
	return relations
}
