package gateway

import (
	"context"
	"encoding/json"
	"slices"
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
	export(g, route, "exportStaffLog", about, staffSheet, func(ctx context.Context, in *StaffFilter, cursor string) (page[query.Entry], error) {
		return g.readHistory(ctx, in.history(), Paging{query.MaxPageSize, cursor})
	})
}

// staffSheet adds who approved, and the steps, which alone say what a command for the whole game did.
var staffSheet = sheet[query.Entry]{
	header: slices.Concat(historySheet.header, []string{"approvedBy", "steps"}),
	rows: func(e query.Entry) [][]string {
		rows := historySheet.rows(e)
		for i := range rows {
			rows[i] = append(rows[i], textCell(e.ApprovedBy), "")
		}
		if steps, err := json.Marshal(e.Steps); err == nil && len(e.Steps) > 0 {
			rows[0][len(rows[0])-1] = textCell(string(steps))
		}
		return rows
	},
}
