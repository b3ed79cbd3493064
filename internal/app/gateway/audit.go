package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/satchel/satchel/internal/views/query"
	"github.com/satchel/satchel/pkg/events"
)

// HistoryFilter selects entries of a player's history.
type HistoryFilter struct {
	OfPlayer
	Asset  string    `query:"asset" doc:"As in currency:gold or item:1001."`
	Type   string    `query:"type" doc:"A command's type, in a batch or not, or an event's, as in shop.buy or satchel.command.rejected."`
	Reason string    `query:"reason"`
	Actor  string    `query:"actor"`
	From   time.Time `query:"from" doc:"Inclusive."`
	To     time.Time `query:"to" doc:"Exclusive."`
	Maybe  bool      `query:"maybe" doc:"Adds, marked, the entries whose events say too little to rule asset or type out, as batches and rejections of format 1 do."`
}

type historyInput struct {
	HistoryFilter
	Paging
}

type provenanceInput struct {
	OfInstance
	Paging
}

func (g *gateway) addAuditRoutes() {
	const history, aboutHistory = "/v1/players/{playerId}/history", "Everything that touched a player, newest first"
	get(g, history, "listHistory", aboutHistory, func(ctx context.Context, in *historyInput) (page[query.Entry], error) {
		return g.readHistory(ctx, in.HistoryFilter, in.Paging)
	})
	export(g, history, "exportHistory", aboutHistory, historySheet,
		func(ctx context.Context, in *HistoryFilter, cursor string) (page[query.Entry], error) {
			return g.readHistory(ctx, *in, Paging{query.MaxPageSize, cursor})
		})
	get(g, "/v1/players/{playerId}/recent", "listRecent", "The last few entries of a player's history",
		func(ctx context.Context, in *OfPlayer) (page[query.Entry], error) {
			entries, err := g.views.Recent(ctx, in.player())
			return page[query.Entry]{Items: entries}, err
		})

	const provenance, aboutProvenance = "/v1/instances/{instanceId}/provenance", "An instance's life, from its minting"
	get(g, provenance, "listProvenance", aboutProvenance, func(ctx context.Context, in *provenanceInput) (page[query.Step], error) {
		return g.readProvenance(ctx, in.InstanceID, in.Paging)
	})
	export(g, provenance, "exportProvenance", aboutProvenance, provenanceSheet,
		func(ctx context.Context, in *OfInstance, cursor string) (page[query.Step], error) {
			return g.readProvenance(ctx, in.InstanceID, Paging{query.MaxPageSize, cursor})
		})
}

func (g *gateway) readHistory(ctx context.Context, f HistoryFilter, paging Paging) (page[query.Entry], error) {
	history, err := g.views.Audit(ctx, query.AuditQuery{
		Player: f.player(), Asset: f.Asset, Type: f.Type, Reason: f.Reason, Actor: f.Actor, From: f.From, To: f.To, Maybe: f.Maybe,
		Cursor: paging.Cursor, Limit: paging.Limit,
	})
	return page[query.Entry]{history.Entries, history.Next}, err
}

func (g *gateway) readProvenance(ctx context.Context, instance id, paging Paging) (page[query.Step], error) {
	life, err := g.views.Provenance(ctx, query.ProvenanceQuery{InstanceID: string(instance), Cursor: paging.Cursor, Limit: paging.Limit})
	return page[query.Step]{life.Steps, life.Next}, err
}

var eventHeader = []string{"time", "partition", "position", "playerId", "requestId", "command", "reason", "actor"}

func eventCells(e query.EventRef, more ...string) []string {
	return append([]string{
		timeCell(e.Time), wholeCell(e.Partition), wholeCell(e.Position),
		textCell(e.PlayerID), textCell(e.RequestID), textCell(e.Command), textCell(e.Reason), textCell(e.Actor),
	}, more...)
}

// historySheet has a row for each posting, or one for an entry that has none.
var historySheet = sheet[query.Entry]{
	header: slices.Concat(eventHeader, []string{"status", "error", "asset", "amount", "from", "to", "instanceId", "maybe"}),
	rows: func(e query.Entry) (rows [][]string) {
		var code events.Code
		if e.Error != nil {
			code = e.Error.Code
		}
		maybe := map[bool]string{true: "yes"}[e.Maybe]
		for _, p := range e.Postings {
			rows = append(rows, eventCells(e.EventRef, string(e.Status), string(code),
				textCell(p.Asset), wholeCell(p.Amount), textCell(p.From), textCell(p.To), p.InstanceID, maybe))
		}
		if rows == nil {
			return [][]string{eventCells(e.EventRef, string(e.Status), string(code), "", "", "", "", "", maybe)}
		}
		return rows
	},
}

var provenanceSheet = oneRowEach(
	slices.Concat(eventHeader, []string{"from", "owner", "location", "upgradeLevel", "durability", "outcome", "through"}),
	func(s query.Step) []string {
		return eventCells(s.EventRef, textCell(s.From), textCell(s.Instance.Owner), s.Instance.Location,
			wholeCell(s.Instance.UpgradeLevel), wholeCell(s.Instance.Durability), string(s.Outcome), textCell(strings.Join(s.Through, " > ")))
	})
