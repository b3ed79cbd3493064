package query

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"math/big"
	"regexp"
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
	// MaxWholeTransfers is more than an export has room for.
	MaxWholeTransfers = 200_000
	walkTimeout       = 5 * time.Second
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
	// MinAmount leaves smaller transfers out of the list. They are still followed.
	MinAmount int64
	// Largest lists the largest first, whatever their hop, and in pages.
	Largest bool
	// After is where the page before ended, from ParseTransferCursor.
	After TransferPlace
	Limit int
	// Whole lets Limit be up to MaxWholeTransfers.
	Whole bool
	// Pending is listed among those that the view holds.
	Pending []Transfer
}

// TransferPlace is a transfer's place when the largest come first.
type TransferPlace struct {
	Amount Total
	Key    string
}

func (p TransferPlace) compare(other TransferPlace) int {
	return cmp.Or(other.Amount.Int().Cmp(p.Amount.Int()), strings.Compare(p.Key, other.Key))
}

var transferCursor = regexp.MustCompile(`^(\d{1,34}) (.+)$`)

// ParseTransferCursor reads the Next of a TransferGraph, or "".
func ParseTransferCursor(cursor string) (TransferPlace, error) {
	text, err := decodeCursor(cursor, "")
	if parts := transferCursor.FindStringSubmatch(text); parts != nil {
		return TransferPlace{Total(parts[1]), parts[2]}, nil
	}
	if cursor != "" {
		err = errBadCursor
	}
	return TransferPlace{}, err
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
	// Pending marks goods that wait in mail or in a trade. The view holds none.
	Pending bool `json:"pending,omitzero" bson:"-"`
}

// Key is the id of the transfer's document.
func (t Transfer) Key() string { return Key(t.From, t.To, t.Asset, t.Via) }

func (t Transfer) place() TransferPlace {
	if t.Pending {
		return TransferPlace{t.Amount, Key(t.Key(), "pending")}
	}
	return TransferPlace{t.Amount, t.Key()}
}

// TransferGraph lists transfers: the nearest first and then the latest, or the largest first.
type TransferGraph struct {
	Transfers []Transfer `json:"transfers"`
	// Truncated means that the limit left some out.
	Truncated bool `json:"truncated"`
	// Next is the cursor for those, if the largest come first.
	Next string `json:"next,omitempty"`
}

// Transfers follows value from or to an account.
func (r *Reader) Transfers(ctx context.Context, q TransferQuery) (TransferGraph, error) {
	most := MaxTransfers
	if q.Whole {
		most = MaxWholeTransfers
	}
	err := cmp.Or(checkText("account", q.Account), checkAsset(q.Asset),
		bounded("hops", &q.Hops, DefaultHops, MaxHops), bounded("limit", &q.Limit, DefaultTransfers, most))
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
	if q.After.Key != "" && !q.Largest {
		return TransferGraph{}, badQuery("only the order largest has a cursor")
	}
	found := slices.DeleteFunc(append([]Transfer{}, q.Pending...), func(t Transfer) bool {
		return q.Asset != "" && t.Asset != q.Asset || t.Last.Before(q.Since) ||
			t.Amount.Int().Cmp(big.NewInt(q.MinAmount)) < 0 || q.After.Key != "" && t.place().compare(q.After) <= 0
	})
	for _, direction := range walks {
		reached, err := r.walk(ctx, q, direction)
		if err != nil {
			return TransferGraph{}, err
		}
		found = append(found, reached...)
	}
	slices.SortFunc(found, func(a, b Transfer) int {
		if q.Largest {
			return cmp.Or(a.place().compare(b.place()), a.Hop-b.Hop)
		}
		return cmp.Or(a.Hop-b.Hop, b.Last.Compare(a.Last), strings.Compare(a.place().Key, b.place().Key))
	})
	listed := map[string]bool{}
	found = slices.DeleteFunc(found, func(t Transfer) bool {
		key := t.place().Key
		again := listed[key]
		listed[key] = true
		return again
	})
	graph := TransferGraph{Transfers: found[:min(len(found), q.Limit)], Truncated: len(found) > q.Limit}
	if graph.Truncated && q.Largest {
		last := found[q.Limit-1].place()
		graph.Next = base64.RawURLEncoding.EncodeToString([]byte(string(last.Amount) + " " + last.Key))
	}
	return graph, nil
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
