package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/views/query"
)

type historyCommand struct {
	Player string        `arg:"" help:"The player's id."`
	Asset  string        `help:"Only what touched this asset, as in currency:gold or item:1001."`
	Type   string        `help:"Only this type of command or event, as in shop.buy or satchel.command.rejected."`
	Reason string        `help:"Only commands with this reason."`
	Actor  string        `help:"Only commands with this actor."`
	Since  time.Time     `placeholder:"TIME" help:"Only from this time on, as in 2030-01-31T09:00:00Z."`
	Until  time.Time     `placeholder:"TIME" help:"Only before this time."`
	Limit  uint          `placeholder:"N" help:"Only the newest N entries."`
	Wait   time.Duration `default:"5s" help:"How long to wait for the projector to catch up. 0 does not ask Kafka."`
	JSON   bool          `help:"Print a JSON array."`
}

func (c historyCommand) Run(ctx context.Context, env *service.Env) error {
	// Without the database there is no history to warn about.
	if err := env.PingDatabase(ctx); err != nil {
		return err
	}
	reader := query.NewReader(env.Views())
	if c.Wait > 0 {
		waiting, cancel := context.WithTimeout(ctx, c.Wait)
		defer cancel()
		err := reader.CatchUp(waiting, env.Kafka, env.Namespace, query.AuditView)
		if errors.Is(err, query.ErrNotBuilt) {
			return err
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "warning: this history may be incomplete: %v\n", err)
		}
	}
	if c.JSON {
		return printHistoryJSON(c.pages(ctx, reader))
	}
	return c.printTable(c.pages(ctx, reader))
}

// pages reads the history, newest first, so that one of any length prints in bounded memory.
func (c historyCommand) pages(ctx context.Context, reader *query.Reader) iter.Seq2[[]query.Entry, error] {
	return func(yield func([]query.Entry, error) bool) {
		q := query.AuditQuery{
			Player: c.Player, Asset: c.Asset, Type: c.Type, Reason: c.Reason, Actor: c.Actor, From: c.Since, To: c.Until,
		}
		for left := cmp.Or(c.Limit, ^uint(0)); left > 0; {
			q.Limit = int(min(left, query.MaxPageSize))
			page, err := reader.Audit(ctx, q)
			if !yield(page.Entries, err) || page.Next == "" {
				return
			}
			q.Cursor, left = page.Next, left-uint(len(page.Entries))
		}
	}
}

func printHistoryJSON(pages iter.Seq2[[]query.Entry, error]) error {
	out := jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  "), json.Deterministic(true))
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for entries, err := range pages {
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := json.MarshalEncode(out, entry); err != nil {
				return err
			}
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

func (c historyCommand) printTable(pages iter.Seq2[[]query.Entry, error]) error {
	table := newTable()
	for entries, err := range pages {
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			fmt.Printf("No history matches for player %q.\n", c.Player)
			return nil
		}
		fmt.Fprintln(table, "TIME (UTC)\tBY\tCOMMAND\tSTATUS\tREQUEST\tREASON\tACTOR\tDETAIL")
		for _, e := range entries {
			cells := []string{
				e.Time.UTC().Format(time.DateTime), e.PlayerID, e.Command, string(e.Status), e.RequestID, e.Reason, e.Actor, c.describe(e),
			}
			for i, cell := range cells {
				cells[i] = excerpt(cmp.Or(cell, "-"), 600)
			}
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// describe says what an event meant for the player whose history it is in.
func (c historyCommand) describe(e query.Entry) string {
	if e.Error != nil {
		return e.Error.Error()
	}
	var parts []string
	if e.Outcome != "" {
		parts = append(parts, string(e.Outcome))
	}
	for _, notice := range e.Notices {
		parts = append(parts, notice.Kind+" ("+notice.About+")")
	}
	account := "player:" + c.Player
	for _, p := range e.Postings {
		asset := strings.TrimSpace(p.Asset + " " + p.InstanceID)
		switch account {
		case p.From:
			parts = append(parts, fmt.Sprintf("-%d %s to %s", p.Amount, asset, p.To))
		case p.To:
			parts = append(parts, fmt.Sprintf("+%d %s from %s", p.Amount, asset, p.From))
		default:
			parts = append(parts, fmt.Sprintf("%d %s from %s to %s", p.Amount, asset, p.From, p.To))
		}
	}
	if len(e.Postings) == 0 {
		for _, instance := range e.Instances {
			parts = append(parts, "item:"+instance.TemplateID+" "+instance.InstanceID)
		}
	}
	const shown = 6
	if more := max(0, len(parts)-shown) + e.OmittedPostings; more > 0 {
		parts = append(parts[:min(len(parts), shown)], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
