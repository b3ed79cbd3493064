package gateway

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/pkg/commands"
)

func (g *gateway) addBroadcastActions() {
	get(g, "/v1/broadcasts", "listBroadcasts", "The open broadcasts and the latest that have ended, newest first",
		func(ctx context.Context, _ *struct{}) (page[liveops.ListedBroadcast], error) {
			listed, err := liveops.Broadcasts(ctx, g.db, time.Now())
			slices.Reverse(listed)
			return page[liveops.ListedBroadcast]{Items: listed}, err
		})
	addAction(g, desk.Action[commands.AdminBroadcast]{
		Name: "broadcast", About: "Mail goods to every player", Roles: gameRoles,
		Preview: g.previewBroadcast,
		Run: func(ctx context.Context, order desk.Order, in commands.AdminBroadcast) (desk.Effect, error) {
			id, err := liveops.Broadcast(ctx, order.Sender, order.Action, in)
			if err != nil {
				return desk.Effect{}, err
			}
			return desk.Effect{Summary: fmt.Sprintf("Sent as broadcast %s.", id)}, nil
		},
	})
	addAction(g, desk.Action[commands.AdminWithdraw]{
		Name: "withdraw", About: "Take a broadcast from those who have yet to claim it", Roles: gameRoles,
		Preview: g.previewWithdrawal,
		Run: func(ctx context.Context, order desk.Order, in commands.AdminWithdraw) (desk.Effect, error) {
			if err := liveops.Withdraw(ctx, order.Sender, order.Action, in.BroadcastID); err != nil {
				return desk.Effect{}, err
			}
			return desk.Effect{Summary: "Withdrawn."}, nil
		},
	})
}

func (g *gateway) previewBroadcast(ctx context.Context, by liveops.Action, in commands.AdminBroadcast) (desk.Effect, error) {
	if err := g.rehearseGlobal(ctx, by, in); err != nil {
		return desk.Effect{}, err
	}
	latest, err := g.catalogs.latest(ctx)
	if err != nil {
		return desk.Effect{}, err
	}
	who := "every player"
	if in.MaxLevel > 0 {
		who += fmt.Sprintf(" of level %d to %d", max(1, in.MinLevel), in.MaxLevel)
	} else if in.MinLevel > 1 {
		who += fmt.Sprintf(" of level %d or above", in.MinLevel)
	}
	return desk.Effect{
		Summary:  fmt.Sprintf("Mail %s to %s.%s", nameGoods(latest, in.Goods), who, mailTerms(in.MessageKey, in.ExpiresInSeconds)),
		Warnings: []string{"It is for those who exist when it is sent. Goods are made as each claims them, and a withdrawal leaves those."},
		Size:     desk.Size{Grave: "A broadcast reaches any number of players."},
	}, nil
}

func (g *gateway) previewWithdrawal(ctx context.Context, by liveops.Action, in commands.AdminWithdraw) (desk.Effect, error) {
	if err := g.rehearseGlobal(ctx, by, in); err != nil {
		return desk.Effect{}, err
	}
	latest, err := g.catalogs.latest(ctx)
	if err != nil {
		return desk.Effect{}, err
	}
	effect := desk.Effect{Warnings: []string{"Those who have claimed it keep their goods."}}
	listed, err := liveops.Broadcasts(ctx, g.db, time.Now())
	for _, b := range listed {
		if b.ID == in.BroadcastID {
			effect.Summary = fmt.Sprintf("Withdraw the broadcast of %s that was sent on %s.", nameGoods(latest, b.Goods), inUTC(b.CreatedAt))
		}
	}
	return effect, err
}
