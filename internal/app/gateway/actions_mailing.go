package gateway

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/liveops/idlist"
)

type mailingInput struct {
	liveops.Mailing
	File   []byte `json:"file" doc:"Players' ids, as a spreadsheet saves them."`
	Column string `json:"column,omitempty" doc:"The heading of the ids' column, or its number from 1, unless that is playerId or the only one."`
}

// plannedMailing is a list, and what has become of each of its ids.
type plannedMailing struct {
	idlist.List
	liveops.Recipients
	catalog *catalog.Catalog
}

func (g *gateway) addMailingAction() {
	addAction(g, desk.Action[mailingInput]{
		Name: "mailing", About: "Mail goods to a list of players, once each", Roles: gameRoles, Idempotent: true,
		Preview: g.previewMailing, Run: g.runMailing,
	})
}

func (g *gateway) planMailing(ctx context.Context, in mailingInput) (plan plannedMailing, err error) {
	if plan.List, err = idlist.Read(bytes.NewReader(in.File), in.Column); err != nil {
		return plan, desk.Refuse("The list cannot be used: %v.", err)
	}
	plan.catalog, err = g.catalogs.latest(ctx)
	if err := cmp.Or(err, g.requireFormat(ctx, "Mail to a list")); err != nil {
		return plan, err
	}
	plan.Recipients, err = in.Plan(ctx, g.db, plan.catalog, plan.IDs)
	return plan, err
}

func (g *gateway) previewMailing(ctx context.Context, _ liveops.Action, in mailingInput) (desk.Effect, error) {
	plan, err := g.planMailing(ctx, in)
	if err != nil {
		return desk.Effect{}, err
	}
	goods, players := in.Mail.Goods, len(plan.Due)
	effect := plan.leftOut()
	effect.Summary = fmt.Sprintf("Mail %s each to %s on a list.%s",
		nameGoods(plan.catalog, goods), counted(players, "player"), mailTerms(in.Mail.MessageKey, in.Mail.ExpiresInSeconds))
	effect.Size = desk.Size{Players: players, Amounts: map[string]float64{}}
	for id, amount := range goods.Currencies {
		effect.Size.Amounts["currency:"+id] += float64(amount) * float64(players)
	}
	for _, item := range goods.Items {
		effect.Size.Amounts["item:"+item.TemplateID] += float64(item.Quantity) * float64(players)
	}
	due := desk.EffectTable{Title: "To be mailed", Header: []string{"Line", "Player"}}
	for _, id := range plan.Due {
		due.Rows = append(due.Rows, []string{strconv.Itoa(id.Line), id.PlayerID})
	}
	effect.Tables = append(effect.Tables, withRows(due)...)
	if plan.MailedBefore > 0 {
		effect.Warnings = append(effect.Warnings, "To mail the same goods to the same players again, give this mailing a new name.")
	}
	return effect, nil
}

func (g *gateway) runMailing(ctx context.Context, order desk.Order, in mailingInput) (desk.Effect, error) {
	plan, err := g.planMailing(ctx, in)
	if err != nil {
		return desk.Effect{}, err
	}
	done, total := 0, len(plan.Due)
	order.Progress(done, total)
	plan.Recipients, err = in.Send(ctx, order.Sender, order.Action, plan.Recipients, func() {
		done++
		order.Progress(done, total)
	})
	report := plan.leftOut()
	report.Summary = fmt.Sprintf("Mailed %s.", counted(plan.Mailed, "player"))
	if len(plan.Due) > 0 {
		report.Summary += grouped(" Unfinished: %d.", len(plan.Due))
	}
	return report, err
}

// leftOut accounts for every row of the list that gets no mail.
func (p plannedMailing) leftOut() (effect desk.Effect) {
	warn := func(count int, what string) {
		if count > 0 {
			effect.Warnings = append(effect.Warnings, grouped("%s: %d.", what, count))
		}
	}
	warn(len(p.Unknown), "Ids that are no players")
	warn(len(p.Closed), "Closed accounts")
	warn(len(p.Skipped), "Rows with no id")
	warn(p.Repeats, "Rows that repeat an id")
	warn(p.MailedBefore, "Players who were mailed this before")

	type row struct {
		idlist.ID
		why string
	}
	var rows []row
	for _, id := range p.Unknown {
		rows = append(rows, row{id, "no such player"})
	}
	for _, id := range p.Closed {
		rows = append(rows, row{id, "closed account"})
	}
	for _, line := range p.Skipped {
		rows = append(rows, row{idlist.ID{Line: line}, "no id"})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.Line, b.Line) })
	table := desk.EffectTable{Title: "Not mailed", Header: []string{"Line", "Id", "Why"}}
	for _, r := range rows {
		table.Rows = append(table.Rows, []string{strconv.Itoa(r.Line), r.PlayerID, r.why})
	}
	effect.Tables = withRows(table)
	return effect
}
