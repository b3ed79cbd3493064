package query

import (
	"slices"
	"strings"

	"github.com/satchel/satchel/pkg/events"
)

// An event of format 1 does not list a batch's steps, or say what a rejected command was about.

const batchCommand = "batch"

// traces maps a command to the source or sink that its postings name.
var traces = map[string]string{
	"shop.buy": "shop", "shop.sell": "shop", "craft": "craft", "consume": "consume", "exchange": "exchange",
	"item.use": "use", "item.repair": "repair", "item.upgrade": "upgrade", "grant": "grant",
}

// batched lists the types of a batch's steps: those that the event names, or else that its postings show.
func (e *Entry) batched() (types []string) {
	switch {
	case e.Command != batchCommand:
	case e.Attempt != nil:
		return e.Attempt.Commands
	case e.Steps != nil:
		for _, step := range e.Steps {
			types = append(types, step.Command)
		}
	default:
		for command, trace := range traces {
			if slices.ContainsFunc(e.Postings, func(p events.Posting) bool { return shows(p, command, trace) }) {
				types = append(types, command)
			}
		}
	}
	return types
}

func touches(p events.Posting, trace string) bool {
	return p.From == "source:"+trace || p.To == "sink:"+trace
}

func shows(p events.Posting, command, trace string) bool {
	if !touches(p, trace) {
		return false
	}
	// A purchase pays currency or gets items, and a sale does the opposite.
	buys := strings.HasPrefix(p.Asset, "currency:") == (p.To == "sink:shop")
	return trace != "shop" || buys == (command == "shop.buy")
}

// mayHave reports whether an entry's event says too little to rule an attribute out.
func (e *Entry) mayHave(attribute string) bool {
	rejected := e.Status == events.Rejected
	if strings.HasPrefix(attribute, assetAttribute) {
		return rejected && e.Attempt == nil && (e.Error == nil || e.Error.Details.Asset == "" || e.Command == batchCommand)
	}
	command, isType := strings.CutPrefix(attribute, typeAttribute)
	if !isType || e.Command != batchCommand || e.Attempt != nil || e.Steps != nil || strings.HasPrefix(command, "satchel.") {
		return false
	}
	return rejected || traces[command] == "" || slices.ContainsFunc(e.Postings, func(p events.Posting) bool { return touches(p, traces[command]) })
}

// searches returns the attributes of each kind of run that may hold a match.
func (q AuditQuery) searches() [][]string {
	all := [][]string{q.attributes()}
	if q.Maybe && q.Type != "" {
		all = append(all, AuditQuery{Type: batchCommand, Reason: q.Reason, Actor: q.Actor}.attributes())
	}
	if q.Maybe && q.Asset != "" {
		all = append(all, AuditQuery{Type: events.TypeCommandRejected, Reason: q.Reason, Actor: q.Actor}.attributes())
	}
	return all
}

// matcher returns a test that marks an entry which only may match.
func (q AuditQuery) matcher() func(*Entry) bool {
	attributes := q.attributes()
	return func(e *Entry) bool {
		own := e.AppendAttributes(nil)
		for _, wanted := range attributes {
			if slices.Contains(own, wanted) {
				continue
			}
			if e.Maybe = q.Maybe && e.mayHave(wanted); !e.Maybe {
				return false
			}
		}
		return true
	}
}
