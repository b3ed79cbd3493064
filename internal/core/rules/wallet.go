package rules

import (
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

const regenSource = "source:regen"

// balance is what the player can spend, with whatever has accrued and is yet to be posted.
func (d *draft) balance(currency string) int64 {
	if regen := d.regenOf(currency); regen != nil {
		balance, _, _ := d.refilled(currency, regen)
		return balance
	}
	return d.posted(currency)
}

// posted is the balance that the postings so far add up to.
func (d *draft) posted(currency string) int64 {
	if balance, ok := d.effects.Currencies[currency]; ok {
		return balance
	}
	return d.player.Profile().Currencies[currency]
}

// setBalance posts what has accrued. The caller posts the difference from balance.
func (d *draft) setBalance(currency string, balance int64) {
	posted := d.posted(currency)
	if regen := d.regenOf(currency); regen != nil {
		refilled, repaid, since := d.refilled(currency, regen)
		if repaid > 0 {
			d.spend(2, postingWork)
			d.post(currencyAsset(currency), d.repay(currencyAsset(currency), repaid), regenSource, d.self)
			d.post(currencyAsset(currency), repaid, d.self, events.SinkDebt)
		}
		if refilled > posted {
			d.spend(1, postingWork)
			d.post(currencyAsset(currency), refilled-posted, regenSource, d.self)
			d.noteBinding(currencyAsset(currency), d.boundCurrency(currency))
		}
		d.setRegenClock(currency, since)
	}
	d.walletGrowth += int(min(balance, 1) - min(posted, 1))
	set(&d.effects.Currencies, currency, balance)
}

func (d *draft) regenOf(currency string) *catalog.Regen {
	if definition := d.Catalog.Currencies[currency]; definition != nil {
		return definition.Regen
	}
	return nil
}

// refilled returns a balance as of now, what regen has paid of a debt on the way there, and when the
// next refill began, in Unix milliseconds.
func (d *draft) refilled(currency string, regen *catalog.Regen) (balance, repaid, since int64) {
	var debt int64
	if d.indebted() {
		debt = d.debt(currencyAsset(currency))
	}
	balance, since = d.accrued(currency, regen, debt)
	repaid = min(debt, balance-d.posted(currency))
	return balance - repaid, repaid, since
}

// accrued is a balance before it pays a debt, for which it goes on refilling past upTo.
func (d *draft) accrued(currency string, regen *catalog.Regen, debt int64) (balance, since int64) {
	balance, now := d.posted(currency), d.Now.UnixMilli()
	since, running := d.effects.Regen[currency]
	if !running {
		since, running = d.player.Profile().Regen[currency]
	}
	switch {
	case balance >= regen.UpTo || d.walletCrowded(currency):
		return balance, now
	case !running:
		// A balance of 0 is not stored, so those who held it before it had regen start full too.
		return regen.UpTo, now
	}
	// Another processor's clock may have been ahead of this one.
	refills := max(0, now-since) / (1000 * regen.EverySeconds)
	if balance = sum(balance, product(refills, regen.Amount)); balance >= regen.UpTo+debt {
		return regen.UpTo + debt, now
	}
	return balance, since + refills*1000*regen.EverySeconds
}

// nextRefill is zero while the balance is full.
func (d *draft) nextRefill(currency string, regen *catalog.Regen) time.Time {
	if balance, _, since := d.refilled(currency, regen); balance < regen.UpTo {
		return time.UnixMilli(since + 1000*regen.EverySeconds).UTC()
	}
	return time.Time{}
}

// setRegenClock also drops the clocks of earlier catalogs, which would otherwise grow the profile for ever.
// A roll does not, since it has kept no room in the event for that.
func (d *draft) setRegenClock(currency string, since int64) {
	if d.effects.Regen == nil && d.rng == nil {
		for id := range d.player.Profile().Regen {
			if d.regenOf(id) == nil {
				set(&d.effects.Regen, id, 0)
			}
		}
	}
	set(&d.effects.Regen, currency, since)
}

func (d *draft) walletRoom(currency string) int64 {
	if d.walletCrowded(currency) {
		return 0
	}
	return d.underCap(currency)
}

func (d *draft) underCap(currency string) int64 { return max(0, d.capOf(currency)-d.balance(currency)) }

func (d *draft) walletCrowded(currency string) bool {
	return len(d.player.Profile().Currencies)+d.walletGrowth >= maxCurrencies && d.posted(currency) == 0
}

func (d *draft) walletFull(currency string, amount, room int64) error {
	if d.walletCrowded(currency) {
		return overLimit(currency, "currencies in one wallet", maxCurrencies+1, maxCurrencies)
	}
	return noRoom(events.CapExceeded, currencyAsset(currency), amount, room, d.capOf(currency))
}

// discardOverflow takes out of goods that did not fit whatever passes a cap that says to discard it.
func (d *draft) discardOverflow(rest *commands.Goods, source string) {
	for _, id := range currenciesOf(*rest) {
		if definition := d.Catalog.Currencies[id]; definition == nil || !definition.DiscardOverflow {
			continue
		}
		kept := min(rest.Currencies[id], d.underCap(id)+d.debt(currencyAsset(id)))
		d.post(currencyAsset(id), rest.Currencies[id]-kept, source, events.SinkOverflow)
		if rest.Currencies[id] = kept; kept == 0 {
			delete(rest.Currencies, id)
		}
	}
}
