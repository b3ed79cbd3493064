// Package clawback undoes an incident. [Make] follows the goods that some events made and says what to
// take and what to give back, and [Run] does that through staff's commands.
package clawback

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

// Database is what planning reads. It commits no transaction.
type Database interface {
	Partitions(ctx context.Context) ([]store.Partition, error)
	Ledger(ctx context.Context, partition int, after int64, limit int) ([]store.Entry, error)
	store.Beginner
	Catalog(ctx context.Context, hash string) ([]byte, error)
}

// Progress is told how far the work has come. It may be nil.
type Progress func(done, total int64)

// Plan is what would undo an incident.
type Plan struct {
	Heading
	Lines []Line `json:"lines"`
	// Forgiven are the charges that are left out, since their players did not exploit anything.
	Forgiven []Line `json:"forgiven,omitempty"`
	// Summary is empty in a plan that was read from a file.
	Summary Summary `json:"summary"`
}

// Heading is the part of a plan that people leave alone.
type Heading struct {
	// Player and RequestID name the first selected command. The request ids of a run follow from
	// them, and goods are seized from escrows and vaults under that player's id.
	Player    string    `json:"player,omitempty"`
	RequestID string    `json:"requestId,omitempty"`
	Selection Selection `json:"selection"`
	// Digest is that of the lines as they were planned.
	Digest string `json:"digest,omitempty"`
}

// Summary says what planning found.
type Summary struct {
	Events int64 `json:"events"`
	// Selected counts steps, and Exploiters their players.
	Selected   int64 `json:"selected"`
	Exploiters int   `json:"exploiters"`
	// Unmatched are the selectors' values that selected nothing, as a mistyped one would.
	Unmatched []string `json:"unmatched,omitempty"`
	// UnnamedLoot counts format 1 rolls, which do not say their table and so were not selected by it.
	UnnamedLoot int64 `json:"unnamedLoot,omitzero"`
}

// Verb is what a line does.
type Verb string

// Take removes as much as is there. Charge makes the rest a debt. Give pays a player or a vault back.
const (
	Take   Verb = "take"
	Charge Verb = "charge"
	Give   Verb = "give"
)

var verbs = []Verb{Take, Charge, Give}

// Line is one thing to do about one asset, or one instance, in one account.
type Line struct {
	Verb       Verb   `json:"verb"`
	Account    string `json:"account"`
	Amount     int64  `json:"amount"`
	Asset      string `json:"asset"`
	InstanceID string `json:"instanceId,omitempty"`
	// Earlier counts the commands that runs have already sent with this verb, account and asset.
	Earlier int `json:"earlier,omitzero"`
	// Player is whom the line concerns, for its readers. It is empty for a vault.
	Player string `json:"player,omitempty"`
	// Exploiter says that one of that player's steps was selected.
	Exploiter bool `json:"exploiter,omitzero"`
	// Number is the line's in the file that it was read from.
	Number int `json:"number,omitzero"`
}

// Make plans, and changes nothing. It reads the ledger from the selection's From to the present.
func Make(ctx context.Context, db Database, selection Selection, progress Progress) (*Plan, error) {
	if err := selection.Check(); err != nil {
		return nil, err
	}
	h, err := openHistory(ctx, db, selection.From)
	if err != nil {
		return nil, err
	}
	s, unread := newSurvey(db, selection), h.unread()
	err = h.each(ctx, func(e *state.Event) error {
		if progress != nil && s.summary.Events%pageEvents == 0 {
			progress(min(s.summary.Events, unread), unread)
		}
		return s.read(ctx, e)
	})
	if err != nil {
		return nil, err
	}
	t := &trace{
		names: s.names, stakes: s.stakes, listingFees: s.listingFees, holders: s.holders, shields: s.shields,
		stacks: map[holding][]lot{}, instances: map[name]taintedInstance{}, exploiters: map[name]bool{},
		claims: map[holding]int64{}, lost: map[name]holding{}, settled: map[relation]map[holding]int64{overlapping: {}, identical: {}},
	}
	if t.balances, err = s.openingBalances(ctx, h); err != nil {
		return nil, err
	}
	t.runs = s.relations()
	for a := range s.acts() {
		t.play(a)
	}
	t.settle()
	plan := &Plan{Heading: s.heading, Summary: s.summary}
	plan.Summary.Exploiters, plan.Summary.Unmatched = len(t.exploiters), s.unmatched.values()
	plan.Lines, plan.Forgiven = t.lines()
	plan.Lines = slices.DeleteFunc(plan.Lines, func(line Line) bool { return line.Verb == Give && s.closed[line.Player] })
	// A line that no run has sent keeps its request id, so an older plan that is finished later cannot repeat it.
	for _, lines := range [][]Line{plan.Lines, plan.Forgiven} {
		for i := range lines {
			for s.spent[hashOf("", plan.requestID(lines[i]))] {
				lines[i].Earlier++
			}
		}
	}
	plan.Digest = plan.digest()
	return plan, nil
}

// settle completes the claims, and takes off them what earlier runs did.
func (t *trace) settle() {
	// Seizing a tainted bid will close its auction.
	for held := range t.stacks {
		t.voidListing(held.account)
		// It first takes all of that currency that the auction sells, so the clean part is given back.
		if own := t.shields[held.account]; own > 0 {
			sold := holding{t.of(orderKind + ":" + idOf(t.texts[held.account])), held.asset}
			add(t.claims, holding{t.holders[sold.account], held.asset}, own-total(t.stacks[sold]))
			t.stacks[held] = append(t.stacks[held], lot{amount: own})
			delete(t.stacks, sold)
		}
	}
	for held, amount := range t.settled[identical] {
		add(t.claims, held, -amount)
	}
	for held, amount := range t.settled[overlapping] {
		claim := t.claims[held]
		add(t.claims, held, -min(max(amount, min(claim, 0)), max(claim, 0)))
	}
}

// lines come player by player.
func (t *trace) lines() (lines, forgiven []Line) {
	line := func(verb Verb, held holding, amount int64, instance name) Line {
		account, player := t.texts[held.account], t.holders[held.account]
		if t.is(held.account, playerKind) {
			player = held.account
		} else if t.is(held.account, bidKind) {
			account = orderKind + ":" + idOf(account)
		}
		return Line{
			Verb: verb, Account: account, Amount: min(amount, commands.MaxAmount), Asset: t.texts[held.asset], InstanceID: t.texts[instance],
			Player: idOf(t.texts[player]), Exploiter: t.exploiters[player],
		}
	}
	for held, lots := range t.stacks {
		lines = append(lines, line(Take, held, total(lots), 0))
	}
	for id, instance := range t.instances {
		lines = append(lines, line(Take, instance.holding, 1, id))
	}
	for id, paid := range t.lost {
		lines = append(lines, line(Give, paid, 1, id))
	}
	for held, claim := range t.claims {
		switch {
		// A vault has a claim when a stale plan took its clean goods.
		case claim > 0 && (t.is(held.account, playerKind) || t.is(held.account, guildKind)):
			lines = append(lines, line(Give, held, claim, 0))
		case !t.is(held.account, playerKind):
		case t.exploiters[held.account]:
			lines = append(lines, line(Charge, held, -claim, 0))
		default:
			forgiven = append(forgiven, line(Charge, held, -claim, 0))
		}
	}
	slices.SortFunc(lines, compareLines)
	slices.SortFunc(forgiven, compareLines)
	return lines, forgiven
}

func compareLines(a, b Line) int {
	switch {
	case a.Exploiter && !b.Exploiter:
		return -1
	case b.Exploiter && !a.Exploiter:
		return 1
	}
	return cmp.Or(cmp.Compare(a.Player, b.Player), cmp.Compare(slices.Index(verbs, a.Verb), slices.Index(verbs, b.Verb)),
		cmp.Compare(a.Account, b.Account), cmp.Compare(a.Asset, b.Asset), cmp.Compare(a.InstanceID, b.InstanceID))
}

// Total adds up a plan's lines for one asset.
type Total struct {
	Asset    string `json:"asset"`
	Take     int64  `json:"take"`
	Charge   int64  `json:"charge"`
	Give     int64  `json:"give"`
	Forgiven int64  `json:"forgiven"`
}

// Totals are in order of asset.
func (p *Plan) Totals() (totals []Total) {
	sums, assets := map[Verb]map[string]int64{Take: {}, Charge: {}, Give: {}}, map[string]bool{}
	forgiven := map[string]int64{}
	for _, line := range p.Lines {
		add(sums[line.Verb], line.Asset, line.Amount)
		assets[line.Asset] = true
	}
	for _, line := range p.Forgiven {
		add(forgiven, line.Asset, line.Amount)
		assets[line.Asset] = true
	}
	for _, asset := range slices.Sorted(maps.Keys(assets)) {
		totals = append(totals, Total{asset, sums[Take][asset], sums[Charge][asset], sums[Give][asset], forgiven[asset]})
	}
	return totals
}
