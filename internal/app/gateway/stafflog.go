package gateway

import (
	"context"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/commands"
)

// StaffFilter selects entries of the staff log.
type StaffFilter struct {
	Actor  string    `query:"actor"`
	Type   string    `query:"type" doc:"A command's type, or an event's."`
	Reason string    `query:"reason"`
	From   time.Time `query:"from" doc:"Inclusive."`
	To     time.Time `query:"to" doc:"Exclusive."`
}

type staffLogInput struct {
	StaffFilter
	Paging
}

func (f StaffFilter) history() HistoryFilter {
	return HistoryFilter{OfPlayer: OfPlayer{commands.NamespacePlayerID}, Actor: f.Actor, Type: f.Type, Reason: f.Reason, From: f.From, To: f.To}
}

func (g *gateway) addStaffLogRoutes() {
	const route, about = "/v1/staff/log", "What staff did, in the console or from a shell, newest first"
	get(g, route, "listStaffLog", about, func(ctx context.Context, in *staffLogInput) (page[query.Entry], error) {
		return g.readHistory(ctx, in.history(), in.Paging)
	})
	export(g, route, "exportStaffLog", about, historySheet, func(ctx context.Context, in *StaffFilter, cursor string) (page[query.Entry], error) {
		return g.readHistory(ctx, in.history(), Paging{query.MaxPageSize, cursor})
	})
}
