package gateway

import (
	"cmp"
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/satchel/satchel/internal/views/query"
)

// Walk selects the transfers around an account.
type Walk struct {
	Account   string    `query:"account" required:"true" doc:"player: or guild: and an id."`
	Direction string    `query:"direction" enum:"out,in,both" default:"both"`
	Hops      int       `query:"hops" minimum:"1" maximum:"5" default:"2"`
	Asset     string    `query:"asset" doc:"The only asset to follow."`
	Since     time.Time `query:"since" doc:"Leaves out pairs with no transfer since then. Amounts stay all-time sums."`
	MinAmount int64     `query:"minAmount" minimum:"1" doc:"Smaller sums are followed, but not listed."`
	Order     string    `query:"order" enum:"nearest,largest" default:"nearest" doc:"Only largest comes in pages."`
	Pending   bool      `query:"pending" doc:"Adds what waits in players' mail and open trades. It is not followed further."`
}

type transfersInput struct {
	Walk
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

type transfersExport struct {
	Walk
	Limit int `query:"limit" minimum:"1" maximum:"1000" doc:"Refuses an export with more."`
}

type transferGraph struct {
	query.TransferGraph
	PendingTruncated bool `json:"pendingTruncated,omitzero" doc:"There were too many accounts or escrows to find all that is pending."`
}

func (g *gateway) addTransferRoutes() {
	const transfers, aboutTransfers = "/v1/transfers", "Who passed value to whom, within some hops of an account"
	get(g, transfers, "getTransfers", aboutTransfers, func(ctx context.Context, in *transfersInput) (transferGraph, error) {
		after, err := query.ParseTransferCursor(in.Cursor)
		if err != nil {
			return transferGraph{}, err
		}
		return g.readTransfers(ctx, in.Walk, query.TransferQuery{After: after, Limit: in.Limit})
	})
	export(g, transfers, "exportTransfers", aboutTransfers, transferSheet,
		func(ctx context.Context, in *transfersExport, _ string) (page[query.Transfer], error) {
			graph, err := g.readTransfers(ctx, in.Walk, query.TransferQuery{Whole: true, Limit: cmp.Or(in.Limit, query.MaxWholeTransfers)})
			// A table has no place to say that it is incomplete.
			if graph.Truncated {
				err = huma.Error422UnprocessableEntity("There are more transfers than the limit: ask for fewer hops, one asset or a minimum.")
			} else if graph.PendingTruncated {
				err = huma.Error422UnprocessableEntity("There is too much to search for pending transfers: leave them out, or ask for fewer hops or one asset.")
			}
			return page[query.Transfer]{Items: graph.Transfers}, err
		})
}

// readTransfers takes only its paging from q.
func (g *gateway) readTransfers(ctx context.Context, w Walk, q query.TransferQuery) (graph transferGraph, err error) {
	q.Account, q.Direction, q.Hops, q.Asset, q.Since = w.Account, query.Direction(w.Direction), w.Hops, w.Asset, w.Since
	q.MinAmount, q.Largest = w.MinAmount, w.Order == "largest"
	if w.Pending {
		if q.Pending, graph.PendingTruncated, err = g.pendingTransfers(ctx, q); err != nil {
			return graph, err
		}
	}
	graph.TransferGraph, err = g.views.Transfers(ctx, q)
	return graph, err
}

var transferSheet = oneRowEach(
	[]string{"hop", "from", "to", "asset", "amount", "via", "count", "first", "last", "status"},
	func(t query.Transfer) []string {
		status := "received"
		if t.Pending {
			status = "pending"
		}
		return []string{
			wholeCell(t.Hop), textCell(t.From), textCell(t.To), textCell(t.Asset), string(t.Amount),
			t.Via, wholeCell(t.Count), timeCell(t.First), timeCell(t.Last), status,
		}
	})
