package rules

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Outlook is what a player's next command would find. It asks the rules themselves, on a draft
// that it never changes, so that a read cannot disagree with a command.
type Outlook struct{ d *draft }

// NewOutlook takes a player's documents, and the instances that they carry or wear.
// Wallet needs only the profile.
func NewOutlook(owned state.Owned, instances []events.Instance, c *catalog.Catalog, now time.Time) Outlook {
	var needs state.Needs
	var found state.Found
	for _, instance := range instances {
		document := &state.Instance{Instance: instance}
		needs.Documents, found.Documents = append(needs.Documents, document.Key()), append(found.Documents, document)
	}
	w := state.NewWorld()
	w.AddPlayer(state.LoadPlayer(owned))
	w.Load(needs, found)
	request := new(intake.Request)
	request.PlayerID = owned.Profile.PlayerID
	return Outlook{newDraft(w, request, Setting{Catalog: c, Now: now}, attempt{})}
}

// Under makes the outlook heed what is switched off.
func (o Outlook) Under(controls state.Controls) Outlook {
	o.d.Controls = controls
	return o
}

// Refill describes a currency with regen.
type Refill struct {
	UpTo   int64     `json:"upTo"`
	NextAt time.Time `json:"nextAt,omitzero" doc:"When more arrives. Absent at upTo or above."`
}

// Wallet returns every balance but those of 0, with what has accrued, and each currency that refills.
func (o Outlook) Wallet() (balances map[string]int64, refills map[string]Refill) {
	balances = maps.Clone(o.d.player.Profile().Currencies)
	for id, currency := range o.d.Catalog.Currencies {
		if currency.Regen == nil || o.d.restriction().IsClosed() {
			continue
		}
		if balance := o.d.balance(id); balance > 0 {
			set(&balances, id, balance)
		}
		set(&refills, id, Refill{currency.Regen.UpTo, o.d.nextRefill(id, currency.Regen)})
	}
	return balances, refills
}

// OpenOffer is an offer as it stands for one player.
type OpenOffer struct {
	OfferID         string         `json:"offerId"`
	Price           commands.Goods `json:"price"`
	Gives           commands.Goods `json:"gives"`
	Loot            string         `json:"loot,omitempty"`
	Until           time.Time      `json:"until,omitzero"`
	Left            *int64         `json:"left,omitempty" doc:"How many more the player may buy. Absent if there is no limit."`
	ResetsAt        time.Time      `json:"resetsAt,omitzero" doc:"When the limit starts again. Absent if it never does."`
	RequirementsMet bool           `json:"requirementsMet"`
	Unmet           *events.Error  `json:"unmet,omitempty" doc:"The rejection that names what is missing."`
	Disabled        bool           `json:"disabled,omitzero" doc:"Staff have switched it off, or its loot, or all purchases."`
}

// Offers lists the offers that are open, by id.
func (o Outlook) Offers() (open []OpenOffer, _ error) {
	d := o.d
	for _, id := range slices.Sorted(maps.Keys(d.Catalog.Offers)) {
		offer := d.Catalog.Offers[id]
		if d.checkWindow("offer", id, offer.Window) != nil {
			continue
		}
		// Each offer would be a command with a budget of its own.
		d.work = 0
		err := d.checkRequirement(id, offer.Requires)
		unmet, rejected := errors.AsType[*events.Error](err)
		if err != nil && !rejected {
			return nil, err
		}
		shown := OpenOffer{OfferID: id, Price: offer.Price, Gives: offer.Gives, Loot: offer.Loot, Until: offer.Until, RequirementsMet: err == nil, Unmet: unmet}
		shown.Disabled = d.switches.CheckOffer(id) != nil
		for _, q := range offerQuotas(id, offer) {
			left := max(0, q.Count-d.used(q))
			if shown.Left != nil {
				left = min(left, *shown.Left)
			}
			if shown.Left, shown.ResetsAt = &left, d.resetsAt(q); left == 0 {
				break
			}
		}
		open = append(open, shown)
	}
	return open, nil
}

// Counter is one of a player's counters, with the name and value that counter.set takes.
type Counter struct {
	Name     string    `json:"name"`
	Value    int64     `json:"value" doc:"Draws without the prize, uses of a limit, or seconds until readyAt, rounded up."`
	Limit    int64     `json:"limit,omitzero" doc:"How many uses a limit allows."`
	ResetsAt time.Time `json:"resetsAt,omitzero" doc:"When a limit starts again."`
	ReadyAt  time.Time `json:"readyAt,omitzero" doc:"When a running cooldown ends, or the next refill arrives."`
}

// Counters lists every counter that the catalog defines, by name.
func (o Outlook) Counters() (counters []Counter) {
	d := o.d
	addQuotas := func(quotas []quota) {
		for _, q := range quotas {
			counters = append(counters, Counter{Name: q.counter, Value: d.used(q), Limit: q.Count, ResetsAt: d.resetsAt(q)})
		}
	}
	addTimer := func(name string, end time.Time) {
		timer := Counter{Name: name}
		if end.After(d.Now) {
			timer.Value, timer.ReadyAt = (end.UnixMilli()-d.Now.UnixMilli()+999)/1000, end
		}
		counters = append(counters, timer)
	}
	for id, offer := range d.Catalog.Offers {
		addQuotas(offerQuotas(id, offer))
	}
	for id, recipe := range d.Catalog.Recipes {
		addQuotas(recipeQuotas(id, recipe))
	}
	for _, table := range d.Catalog.Loot {
		for _, counter := range table.Counters() {
			counters = append(counters, Counter{Name: pityPrefix + counter, Value: d.counter(pityPrefix + counter)})
		}
	}
	for id := range d.Catalog.Items {
		if d.cooldownOf(id) > 0 {
			addTimer(cooldownPrefix+id, d.readyAt(id))
		}
	}
	for id, currency := range d.Catalog.Currencies {
		if currency.Regen != nil {
			addTimer(regenPrefix+id, d.nextRefill(id, currency.Regen))
		}
	}
	slices.SortFunc(counters, func(a, b Counter) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(counters)
}
