package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/core/state"
)

// Inboxes reads what mail.claim would find.
type Inboxes struct {
	Players   PlayerReader
	Documents DocumentReader
	Escrows   EscrowReader
}

// broadcastCursor, with a number, is the cursor of the page after that broadcast. No Place has a dot.
const broadcastCursor = "b."

// Page lists a player's mail in the order that it is claimed: broadcasts, and then the rest.
func (r Inboxes) Page(ctx context.Context, playerID string, now time.Time, paging Paging) (Page[*state.Mail], error) {
	var after int64
	if number, ok := strings.CutPrefix(paging.Cursor, broadcastCursor); ok {
		var err error
		if after, err = strconv.ParseInt(number, 10, 64); err != nil {
			return Page[*state.Mail]{}, ErrBadCursor
		}
	} else if paging.Cursor != "" {
		return r.Escrows.OpenMail(ctx, Recipient, playerID, now, paging)
	}
	waiting, err := r.broadcastsFor(ctx, playerID, now)
	if err != nil {
		return Page[*state.Mail]{}, err
	}
	waiting = slices.DeleteFunc(waiting, func(b state.Broadcast) bool { return b.Number <= after })
	var page Page[*state.Mail]
	for _, b := range waiting[:min(len(waiting), paging.Limit)] {
		page.Items = append(page.Items, b.AsMail(playerID, now))
	}
	// A page that broadcasts fill still has to know whether anything follows.
	rest, err := r.Escrows.OpenMail(ctx, Recipient, playerID, now, Paging{Limit: max(1, paging.Limit-len(waiting))})
	if len(waiting) < paging.Limit {
		page.Items, page.Next = append(page.Items, rest.Items...), rest.Next
	} else if len(waiting)+len(rest.Items) > paging.Limit {
		page.Next = broadcastCursor + strconv.FormatInt(waiting[paging.Limit-1].Number, 10)
	}
	return page, err
}

func (r Inboxes) broadcastsFor(ctx context.Context, playerID string, now time.Time) ([]state.Broadcast, error) {
	broadcasts, err := Find[*state.Broadcasts](ctx, r.Documents, state.BroadcastsID)
	if broadcasts == nil {
		return nil, err
	}
	held, err := r.Players.Lobby(ctx, playerID, 0)
	return broadcasts.WaitingFor(&held.Profile, now), err
}

// FindMail is Find for mail, or for a broadcast, which is to nobody in particular.
func FindMail(ctx context.Context, documents DocumentReader, id string, now time.Time) (*state.Mail, error) {
	if mail, err := Find[*state.Mail](ctx, documents, id); mail != nil || err != nil {
		return mail, err
	}
	broadcasts, err := Find[*state.Broadcasts](ctx, documents, state.BroadcastsID)
	if b, listed := broadcasts.Find(id); listed {
		return b.AsMail("", now), nil
	}
	return nil, err
}
