package verify

import (
	"fmt"
	"strconv"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/events"
)

// debts is what players owe, with no zero.
type debts map[debt]int64

type debt struct{ player, asset string }

func (d debts) add(key debt, amount int64) {
	if d[key] += amount; d[key] == 0 {
		delete(d, key)
	}
}

func (d debts) post(event *state.Event) {
	for _, posting := range event.Data.Postings {
		if posting.From == events.SourceDebt {
			d.add(debt{event.Subject, posting.Asset}, posting.Amount)
		}
		if posting.To == events.SinkDebt {
			d.add(debt{event.Subject, posting.Asset}, -posting.Amount)
		}
	}
}

func (r *run) countDebts(profile *state.Profile) {
	for asset, amount := range profile.Debts {
		r.storedDebts.add(debt{profile.PlayerID, asset}, amount)
		add(&r.supply.of(asset).owed, amount)
	}
}

// checkDebts holds what each profile owes against what the postings lent and took back.
func (r *run) checkDebts() {
	for key := range r.storedDebts {
		if _, posted := r.postedDebts[key]; !posted {
			r.postedDebts[key] = 0
		}
	}
	for key, posted := range r.postedDebts {
		if stored := r.storedDebts[key]; stored != posted {
			r.findings.add(Finding{
				Check: CheckConservation, Player: key.player, Asset: key.asset,
				Expected: strconv.FormatInt(posted, 10), Stored: strconv.FormatInt(stored, 10),
				Message: fmt.Sprintf("the postings leave a debt of %d, but %d is owed", posted, stored),
			})
		}
	}
}
