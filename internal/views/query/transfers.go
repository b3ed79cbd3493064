package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

// The bounds of a walk through the transfers.
const (
	DefaultHops      = 2
	MaxHops          = 5
	DefaultTransfers = 200
	MaxTransfers     = 1000
	walkTimeout      = 5 * time.Second
)

// Direction is which way a walk follows value.
type Direction string

// Out follows where value went, In where it came from, and Both does each of those.
const (
	Out  Direction = "out"
	In   Direction = "in"
	Both Direction = "both"
)

// TransferQuery selects the transfers around an account.
type TransferQuery struct {
	// Account is "player:" or "guild:" and an id.
	Account string
	// Direction is Both by default.
	Direction Direction
	Hops      int
	// Asset, if set, is the only asset followed.
	Asset string
	// Since, if set, leaves out pairs with no transfer at or after it. Amounts stay all-time sums.
	Since time.Time
	Limit int
}

// Transfer is all of one asset that one account has passed to another by one means.
type Transfer struct {
	// From and To are "player:" or "guild:" and an id.
	From  string `json:"from" bson:"from"`
	To    string `json:"to" bson:"to"`
	Asset string `json:"asset" bson:"asset"`
	// Via is "mail", "trade", "market" or "guild".
	Via    string `json:"via" bson:"via"`
	Amount Total  `json:"amount" bson:"amount"`
	// Count is the number of events that added to Amount.
	Count int64     `json:"count" bson:"count"`
	First time.Time `json:"first" bson:"first"`
	Last  time.Time `json:"last" bson:"last"`
	// Hop is 1 for the account's own transfers, 2 for its counterparties', and so on.
	Hop int `json:"hop" bson:"hop,omitempty"`
}

// Key is the id of the transfer's document.
func (t Transfer) Key() string { return Key(t.From, t.To, t.Asset, t.Via) }

// TransferGraph lists transfers, the nearest first and then the latest.
type TransferGraph struct {
	Transfers []Transfer `json:"transfers"`
	// Truncated means that the limit left some out.
	Truncated bool `json:"truncated"`
}

// Transfers follows value from or to an account.
func (r *Reader) Transfers(ctx context.Context, q TransferQuery) (TransferGraph, error) {
	err := cmp.Or(checkText("account", q.Account), checkAsset(q.Asset),
		bounded("hops", &q.Hops, DefaultHops, MaxHops), bounded("limit", &q.Limit, DefaultTransfers, MaxTransfers))
	if err != nil {
		return TransferGraph{}, err
	}
	if !strings.HasPrefix(q.Account, "player:") && !strings.HasPrefix(q.Account, "guild:") {
		return TransferGraph{}, badQuery(`account must be "player:" or "guild:" and an id`)
	}
	walks := map[Direction][]Direction{Out: {Out}, In: {In}, Both: {Out, In}}[cmp.Or(q.Direction, Both)]
	if walks == nil {
		return TransferGraph{}, badQuery("direction must be out, in or both")
	}
	found := []Transfer{}
	for _, direction := range walks {
		reached, err := r.walk(ctx, q, direction)
		if err != nil {
			return TransferGraph{}, err
		}
		found = append(found, reached...)
	}
	slices.SortFunc(found, func(a, b Transfer) int {
		return cmp.Or(a.Hop-b.Hop, b.Last.Compare(a.Last), strings.Compare(a.Key(), b.Key()))
	})
	listed := map[string]bool{}
	found = slices.DeleteFunc(found, func(t Transfer) bool {
		again := listed[t.Key()]
		listed[t.Key()] = true
		return again
	})
	return TransferGraph{Transfers: found[:min(len(found), q.Limit)], Truncated: len(found) > q.Limit}, nil
}

// ErrWalkTooLarge is how a database says that a walk needs more memory than it allows.
var ErrWalkTooLarge = errors.New("the walk is too large")

// walk returns one transfer more than the limit, if there is one.
func (r *Reader) walk(ctx context.Context, q TransferQuery, direction Direction) ([]Transfer, error) {
	// Events' times are whole milliseconds.
	q.Direction, q.Limit, q.Since = direction, q.Limit+1, q.Since.Truncate(time.Millisecond)
	return read(ctx, r, TransfersView, func(caller context.Context, tables Tables) ([]Transfer, error) {
		// At the deadline the driver hangs up, and the database then ends the walk.
		ctx, cancel := context.WithTimeout(caller, walkTimeout)
		defer cancel()
		reached, err := tables.Walk(ctx, q)
		if errors.Is(err, ErrWalkTooLarge) || errors.Is(err, context.DeadlineExceeded) && caller.Err() == nil {
			return nil, badQuery("too many transfers lie within %d hops: ask for fewer hops, one asset or a later start", q.Hops)
		}
		return reached, err
	})
}
