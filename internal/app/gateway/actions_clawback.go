package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/satchel/satchel/internal/app/gateway/access"
	"github.com/satchel/satchel/internal/app/gateway/desk"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/liveops/clawback"
)

const (
	planRoute = "/v1/clawback/plan"
	// maxPlanBytes leaves a plan room for JSON's escapes within maxActionBytes.
	maxPlanBytes = 6 << 20
)

type clawbackInput struct {
	Plan string `json:"plan" doc:"The text of a plan, perhaps edited."`
}

type draftedClawback struct {
	Plan  string      `json:"plan" doc:"The text that the clawback action takes."`
	Found desk.Effect `json:"found" doc:"What planning found, and the plan's totals."`
}

func (g *gateway) addClawbackActions() {
	serve(g, g.operation(access.Staff(gameRoles...), http.MethodPost, planRoute, "planClawback", "Follow what some events made, and say what would undo it"),
		func(ctx context.Context, in *withBody[clawback.Selection]) (draftedClawback, error) {
			return g.planClawback(ctx, in.Body)
		})
	addAction(g, desk.Action[clawbackInput]{
		Name: "clawback", About: "Run a clawback's plan", Roles: gameRoles, Idempotent: true,
		Preview: g.previewClawback, Run: g.runClawback,
	})
}

func (g *gateway) planClawback(ctx context.Context, selection clawback.Selection) (draftedClawback, error) {
	if err := selection.Check(); err != nil {
		return draftedClawback{}, desk.Refuse("This cannot be planned: %v.", err)
	}
	plan, err := clawback.Make(ctx, g.db, selection, nil)
	if err != nil {
		return draftedClawback{}, err
	}
	var text strings.Builder
	if err := plan.Write(&text); err != nil {
		return draftedClawback{}, err
	}
	if text.Len() > maxPlanBytes {
		return draftedClawback{}, desk.Refuse("The plan has %s, which is too long for the console. Select less, or use `satchel clawback`.", counted(len(plan.Lines), "line"))
	}
	found := desk.Effect{Tables: withRows(totalsTable(plan)), Summary: fmt.Sprintf("Read %s, selected %s of %s, and planned %s.",
		counted(plan.Summary.Events, "event"), counted(plan.Summary.Selected, "step"), counted(plan.Summary.Exploiters, "player"), counted(len(plan.Lines), "line"))}
	if plan.Summary.Selected == 0 {
		found.Summary += " No command that made goods matches every selector."
	} else if len(plan.Lines) == 0 {
		found.Summary += " Nothing is left to do."
	}
	if unnamed := plan.Summary.UnnamedLoot; unnamed > 0 {
		found.Warnings = append(found.Warnings, grouped("Rolls in format 1 do not name their table, so %d were not selected. Use other selectors for them.", unnamed))
	}
	if plan.Summary.Selected > 0 {
		for _, value := range plan.Summary.Unmatched {
			found.Warnings = append(found.Warnings, fmt.Sprintf("%q selected nothing.", value))
		}
	}
	if len(plan.Lines) > 0 && selection.To.IsZero() && len(selection.Catalogs) == 0 {
		found.Warnings = append(found.Warnings, "With no end time and no catalog, commands since any fix are selected too.")
	}
	return draftedClawback{text.String(), found}, nil
}

func totalsTable(plan *clawback.Plan) desk.EffectTable {
	table := desk.EffectTable{Title: "Totals", Header: []string{"Asset", "Take", "Charge", "Give back"}}
	// A plan that is read from text has its forgiven lines as comments.
	if len(plan.Forgiven) > 0 {
		table.Header = append(table.Header, "Forgiven")
	}
	for _, total := range plan.Totals() {
		row := []string{total.Asset}
		for _, amount := range []int64{total.Take, total.Charge, total.Give, total.Forgiven} {
			row = append(row, grouped("%d", amount))
		}
		table.Rows = append(table.Rows, row[:len(table.Header)])
	}
	return table
}

func readPlan(in clawbackInput) (*clawback.Plan, error) {
	plan, err := clawback.Read(strings.NewReader(in.Plan))
	if err != nil {
		return nil, desk.Refuse("The plan cannot be run: %v.", err)
	}
	if len(plan.Lines) == 0 {
		return nil, desk.Refuse("The plan has no line to run.")
	}
	return plan, nil
}

func (g *gateway) previewClawback(ctx context.Context, _ liveops.Action, in clawbackInput) (desk.Effect, error) {
	plan, err := readPlan(in)
	if err := cmp.Or(err, g.requireFormat(ctx, "A clawback")); err != nil {
		return desk.Effect{}, err
	}
	if err := plan.CheckAssets(ctx, g.db); err != nil {
		return desk.Effect{}, desk.Refuse("The plan cannot be run: %v.", err)
	}
	accounts := map[string]bool{}
	for _, line := range plan.Lines {
		accounts[line.Account] = true
	}
	effect := desk.Effect{
		Summary:  fmt.Sprintf("Run a clawback of %s for %s.", counted(len(plan.Lines), "line"), counted(len(accounts), "account")),
		Warnings: []string{"A line that has run before does not run again. Goods that have moved since the plan are reported, and payments go back all the same."},
		Size:     desk.Size{Players: len(accounts), Amounts: map[string]float64{}},
	}
	for _, total := range plan.Totals() {
		// What is taken from one and given back to another counts once.
		effect.Size.Amounts[total.Asset] = max(float64(total.Take)+float64(total.Charge), float64(total.Give))
	}
	effect.Tables = withRows(totalsTable(plan), selectionTable(plan.Selection), linesTable("Take", plan.Lines, clawback.Take),
		linesTable("Charge, with the rest as a debt", plan.Lines, clawback.Charge), linesTable("Give back", plan.Lines, clawback.Give))
	return effect, nil
}

func selectionTable(s clawback.Selection) desk.EffectTable {
	table := desk.EffectTable{Title: "Selection, before any edits to the plan", Header: []string{"Selector", "Value"}}
	add := func(selector string, values ...string) {
		for _, value := range values {
			table.Rows = append(table.Rows, []string{selector, value})
		}
	}
	add("offer", s.Offers...)
	add("loot table", s.Loot...)
	add("catalog", s.Catalogs...)
	add("reason", s.Reasons...)
	add("player", s.Players...)
	if !s.From.IsZero() {
		add("from", inUTC(s.From))
	}
	if !s.To.IsZero() {
		add("before", inUTC(s.To))
	}
	return table
}

// linesTable puts the largest first, so that a table which is cut still shows them.
func linesTable(title string, lines []clawback.Line, verb clawback.Verb) desk.EffectTable {
	table := desk.EffectTable{Title: title, Header: []string{"Account", "Amount", "Asset"}}
	for _, line := range slices.SortedStableFunc(slices.Values(lines), func(a, b clawback.Line) int { return cmp.Compare(b.Amount, a.Amount) }) {
		if line.Verb == verb {
			table.Rows = append(table.Rows, []string{line.Account, grouped("%d", line.Amount), strings.TrimSpace(line.Asset + " " + line.InstanceID)})
		}
	}
	return table
}

func (g *gateway) runClawback(ctx context.Context, order desk.Order, in clawbackInput) (desk.Effect, error) {
	plan, err := readPlan(in)
	if err != nil {
		return desk.Effect{}, err
	}
	order.Progress(0, len(plan.Lines))
	report, err := clawback.Run(ctx, g.db, order.Sender, plan, order.Action, func(done, total int64) { order.Progress(int(done), int(total)) })
	short := desk.EffectTable{Title: "Fell short", Header: []string{"Line", "Planned", "Done", "Why"}}
	for _, s := range report.Shortfalls {
		short.Rows = append(short.Rows, []string{strconv.Itoa(s.Line.Number), s.Line.String(), grouped("%d", s.Done), s.Cause})
	}
	effect := desk.Effect{
		Summary: grouped("%s applied, %d had been already, and %d fell short.", counted(report.Applied, "line"), report.Repeated, len(report.Shortfalls)),
		Tables:  withRows(short, linesTable("Became debts", report.Debts, clawback.Charge)),
	}
	if err != nil {
		return effect, err
	}
	// A take also succeeds when clean goods have replaced those that moved.
	rest, err := clawback.Make(ctx, g.db, plan.Selection, nil)
	if err == nil && len(rest.Lines) > 0 {
		effect.Warnings = []string{fmt.Sprintf("A new plan would have %s, for goods that have moved or for your edits. Plan again with the same selectors.", counted(len(rest.Lines), "line"))}
	}
	return effect, err
}
