package clawback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/liveops"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const (
	inFlight       = 256
	answerPatience = 30 * time.Second
)

// Target is what a run reads of the namespace that it changes.
type Target interface {
	liveops.CatalogStore
	Answer(ctx context.Context, request store.Request) (*store.Entry, error)
}

// Report says what a run did. Its counts are of lines.
type Report struct {
	// Applied were done now, and Repeated by an earlier run.
	Applied  int `json:"applied"`
	Repeated int `json:"repeated"`
	// Shortfalls were not done in full, in this run or an earlier one.
	Shortfalls []Shortfall `json:"shortfalls,omitempty"`
	// Debts are what charges could not take.
	Debts []Line `json:"debts,omitempty"`
}

// Shortfall is a line whose goods have moved since the plan, or that was refused.
type Shortfall struct {
	Line Line `json:"line"`
	// Done is how much was taken or given.
	Done  int64  `json:"done"`
	Cause string `json:"cause"`
}

// Run applies a plan under request ids that follow from the plan alone, so running it again finishes
// it and repeats nothing. The action gives the labels. Everything is taken before anything is given, and
// payments go back even where a take fell short, so that no innocent player waits for the next plan.
// After an error the report covers the lines that were answered.
func Run(ctx context.Context, db Target, sender liveops.Sender, plan *Plan, action liveops.Action, progress Progress) (*Report, error) {
	r := &runner{sender: sender, first: plan.Player, metadata: commands.Metadata{selectionKey: plan.Selection.String()}}
	if err := plan.Check(); err != nil {
		return &r.report, err
	}
	// A rejection would spend the request ids.
	if err := liveops.RequireFormat(ctx, db, "a clawback"); err != nil {
		return &r.report, err
	}
	began, err := db.Answer(ctx, store.Request{PlayerID: plan.Player, ID: plan.RequestID})
	if err != nil {
		return &r.report, err
	}
	if began == nil && len(plan.Lines) > 0 {
		return &r.report, fmt.Errorf("the plan is for another namespace or database: here player %q never sent request %q", plan.Player, plan.RequestID)
	}
	if err := plan.CheckAssets(ctx, db); err != nil {
		return &r.report, err
	}
	var done int64
	for _, verb := range verbs {
		group, sending := errgroup.WithContext(ctx)
		group.SetLimit(inFlight)
		for id, lines := range plan.commandsOf(verb) {
			if sending.Err() != nil {
				break
			}
			group.Go(func() error {
				o, err := r.send(sending, liveops.Action{RequestID: id, Actor: action.Actor, Reason: action.Reason}, lines)
				if err != nil {
					return err
				}
				r.lock.Lock()
				defer r.lock.Unlock()
				r.report.note(lines, o)
				if done += int64(len(lines)); progress != nil {
					progress(done, int64(len(plan.Lines)))
				}
				return nil
			})
		}
		if err = cmp.Or(group.Wait(), ctx.Err()); err != nil {
			break
		}
	}
	slices.SortFunc(r.report.Shortfalls, func(a, b Shortfall) int { return compareInFile(a.Line, b.Line) })
	slices.SortFunc(r.report.Debts, compareInFile)
	return &r.report, err
}

// CheckAssets refuses an edited plan that would give or charge what may be a mistyped asset. As planned,
// every asset comes from the ledger, even if a rollback has removed it since.
func (p *Plan) CheckAssets(ctx context.Context, db liveops.CatalogStore) error {
	if !p.Edited() {
		return nil
	}
	inUse, err := liveops.ReadInUse(ctx, db, new(catalog.Catalog))
	if err != nil {
		return err
	}
	for _, line := range p.Lines {
		kind, id := kindOf(line.Asset), idOf(line.Asset)
		defined := kind == "item" && inUse.Catalog.Items[id] != nil || kind == "currency" && inUse.Catalog.Currencies[id] != nil
		if !defined && line.Verb != Take && line.InstanceID == "" {
			return fmt.Errorf("line %d: the catalog has no %q: only a plan that has not been edited may %s it", line.Number, line.Asset, line.Verb)
		}
	}
	return nil
}

func compareInFile(a, b Line) int { return cmp.Or(cmp.Compare(a.Number, b.Number), compareLines(a, b)) }

// requestID is a line's own, but for those of a trade or an order, which the first would close.
func (h Heading) requestID(line Line) string {
	key := line.key()
	if kind := kindOf(line.Account); kind == tradeKind || kind == orderKind {
		key = line.Account
	}
	return liveops.Action{RequestID: "clawback"}.Part(fmt.Sprintf("%q %q %q %d", h.Player, h.RequestID, key, line.Earlier)).RequestID
}

// commandsOf groups the lines of one verb by request id.
func (p *Plan) commandsOf(verb Verb) map[string][]Line {
	grouped := map[string][]Line{}
	for _, line := range p.Lines {
		if line.Verb == verb {
			id := p.requestID(line)
			grouped[id] = append(grouped[id], line)
		}
	}
	return grouped
}

type runner struct {
	sender   liveops.Sender
	first    string
	metadata commands.Metadata

	lock   sync.Mutex
	report Report
}

// outcome is the answer to one command, or to those that it was cut into.
type outcome struct {
	postings  []events.Posting
	rejection *events.Error
	fresh     bool
}

// send halves a line that is too much for one command. Rejections are kept too, so a second run cuts it alike.
func (r *runner) send(ctx context.Context, action liveops.Action, lines []Line) (outcome, error) {
	command := action.Command(r.payloadOf(lines))
	// An id that was mistyped in an edit swallows nothing.
	command.Metadata, command.MustExist = &r.metadata, true
	waiting, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	result, err := r.sender.Do(waiting, command)
	if result.Status == "" {
		return outcome{}, fmt.Errorf("%q has no answer: %w", lines[0], cmp.Or(err, errors.New("the result is empty")))
	}
	o := outcome{result.Postings, result.Error, !result.Duplicate}
	if o.rejection == nil || o.rejection.Code != events.LimitReached || len(lines) > 1 || lines[0].Amount == 1 {
		return o, nil
	}
	o.rejection = nil
	for i, amount := range []int64{lines[0].Amount / 2, lines[0].Amount - lines[0].Amount/2} {
		half := lines[0]
		half.Amount = amount
		part, err := r.send(ctx, action.Part(fmt.Sprint(i)), []Line{half})
		if err != nil {
			return o, err
		}
		o = outcome{append(o.postings, part.postings...), cmp.Or(o.rejection, part.rejection), o.fresh || part.fresh}
	}
	return o, nil
}

func (r *runner) payloadOf(lines []Line) (playerID string, payload commands.Payload) {
	goods := commands.Goods{Currencies: map[string]int64{}}
	// Moving lines about must not change the command.
	for _, line := range slices.SortedFunc(slices.Values(lines), func(a, b Line) int { return cmp.Compare(a.key(), b.key()) }) {
		switch {
		case line.InstanceID != "":
			goods.Instances = append(goods.Instances, line.InstanceID)
		case kindOf(line.Asset) == "item":
			goods.Items = append(goods.Items, commands.Item{TemplateID: idOf(line.Asset), Quantity: line.Amount})
		default:
			goods.Currencies[idOf(line.Asset)] = line.Amount
		}
	}
	id, seize := idOf(lines[0].Account), commands.AdminSeize{Goods: goods, Shortfall: commands.ShortfallForgive}
	switch kind := kindOf(lines[0].Account); {
	case lines[0].Verb == Give && kind == guildKind:
		return r.first, commands.AdminRefund{Goods: goods, GuildID: id, Force: true}
	case lines[0].Verb == Give:
		return id, commands.AdminRefund{Goods: goods, Force: true}
	case lines[0].Verb == Charge:
		return id, commands.AdminRevoke{Goods: goods, Shortfall: commands.ShortfallDebt}
	case kind == playerKind:
		return id, commands.AdminRevoke{Goods: goods, Shortfall: commands.ShortfallForgive}
	case kind == mailKind:
		seize.MailID = id
	case kind == tradeKind:
		seize.TradeID = id
	case kind == orderKind:
		seize.OrderID = id
	default:
		seize.GuildID = id
	}
	return r.first, seize
}

func (r *Report) note(lines []Line, o outcome) {
	for _, line := range lines {
		var done int64
		for _, p := range o.postings {
			taken := line.Verb != Give && p.From == line.Account && kindOf(p.To) == sinkKind
			given := line.Verb == Give && (kindOf(p.To) == mailKind || p.To == line.Account)
			if (taken || given) && (p.InstanceID == line.InstanceID || line.InstanceID == "") && (p.Asset == line.Asset || line.InstanceID != "") {
				done += p.Amount
			}
		}
		switch {
		case o.rejection != nil && o.rejection.Code == events.RequestConflict:
			r.Shortfalls = append(r.Shortfalls, Shortfall{line, done, "it has already run with another amount, and does not run twice"})
			continue
		case o.rejection != nil:
			r.Shortfalls = append(r.Shortfalls, Shortfall{line, done, o.rejection.Error()})
			continue
		case done < line.Amount && line.Verb == Take:
			r.Shortfalls = append(r.Shortfalls, Shortfall{line, done, "the goods have moved since the plan"})
			continue
		case done < line.Amount && line.Verb == Charge:
			line.Amount -= done
			r.Debts = append(r.Debts, line)
		}
		if o.fresh {
			r.Applied++
		} else {
			r.Repeated++
		}
	}
}
