package liveops

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
)

// Broadcast mails every player who exists, and returns the id by which they claim it.
func Broadcast(ctx context.Context, sender Sender, action Action, broadcast commands.AdminBroadcast) (id string, _ error) {
	result, err := action.Send(ctx, sender, commands.NamespacePlayerID, broadcast)
	if err != nil {
		return "", err
	}
	return result.Created.Mail[0], nil
}

// Withdraw takes a broadcast from those who have yet to claim it.
func Withdraw(ctx context.Context, sender Sender, action Action, id string) error {
	_, err := action.Send(ctx, sender, commands.NamespacePlayerID, commands.AdminWithdraw{BroadcastID: id})
	return err
}

// ListedBroadcast is a broadcast as it stands.
type ListedBroadcast struct {
	state.Broadcast
	Status state.Status `json:"status" enum:"open,cancelled,expired"`
}

// Broadcasts lists the open ones and the latest that have ended, oldest first.
func Broadcasts(ctx context.Context, db store.DocumentReader, now time.Time) (listed []ListedBroadcast, _ error) {
	stored, err := store.Find[*state.Broadcasts](ctx, db, state.BroadcastsID)
	for _, broadcast := range stored.All() {
		listed = append(listed, ListedBroadcast{broadcast, broadcast.Status(now)})
	}
	return listed, err
}
