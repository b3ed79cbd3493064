package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminReverse]{
		about: "Undoes one of the player's applied commands with opposite postings, once.",
		event: "satchel.command.reversed",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.AdminReverse {
			return commands.AdminReverse{RequestID: intake.CanonicalID(o.ID("requestId")), Shortfall: parseShortfall(o)}
		},
		loads: (*forecast).reverse,
		rule:  (*draft).adminReverse,
	})
}

// final lists the commands whose postings alone could be undone, but must not be.
var final = []string{"admin.reverse", "player.close", "system.expire"}

func reversalID(r state.Request) string {
	return derivedID(string(state.KindReversal), r.PlayerID, r.ID)
}

func (d *draft) adminReverse(c commands.AdminReverse) error {
	// A refund could never leave a closed account.
	if r := d.restriction(); r.IsClosed() {
		return restricted(d.request.PlayerID, r)
	}
	original, err := d.reversible(state.Request{PlayerID: d.request.PlayerID, ID: c.RequestID})
	if err != nil {
		return err
	}
	u, err := d.planUndoing(original)
	if err != nil {
		return err
	}
	if err := d.undoUpgrade(original); err != nil {
		return err
	}
	if !d.freeLimits(original) && len(u.takes)+len(u.refunds)+len(u.lent)+len(u.bypassed) == 0 && original.Data.Outcome == "" {
		return refuse(events.NotAllowed, c.RequestID, "request %q moved no goods, so there is nothing to reverse")
	}
	d.steps[d.current].RequestID, d.steps[d.current].Refunds = original.Data.RequestID, purchasesIn(original)
	return d.undo(u, c.Shortfall)
}

// reversible returns a request's event, and marks it as reversed.
func (d *draft) reversible(r state.Request) (*state.Event, error) {
	original, known := d.world.Answer(r)
	switch {
	case !known:
		d.missing.Answers = append(d.missing.Answers, r)
		return nil, errNotLoaded
	case original == nil:
		return nil, refuse(events.NotFound, r.ID, "the player has sent no request %q")
	case original.Data.Status != events.Applied:
		return nil, refuse(events.NotAllowed, r.ID, "request %q was rejected, so there is nothing to reverse")
	}
	for _, step := range append([]events.Step{{Command: original.Data.Command}}, original.Data.Steps...) {
		if slices.Contains(final, step.Command) {
			return nil, refuse(events.NotAllowed, r.ID, "request %q cannot be reversed: %s is final", step.Command)
		}
	}
	found, err := d.lookup(state.KindReversal, reversalID(r))
	if err != nil {
		return nil, err
	}
	if earlier, ok := found.(*state.Reversal); ok {
		return nil, refuse(events.AlreadyUsed, r.ID, "request %q was reversed by request %q", earlier.By)
	}
	d.create(&state.Reversal{ID: reversalID(r), PlayerID: r.PlayerID, RequestID: r.ID, By: d.request.CanonicalID})
	return original, nil
}

// undoUpgrade restores the level, which no posting holds.
func (d *draft) undoUpgrade(original *state.Event) error {
	id, outcome := original.Data.RequestID, original.Data.Outcome
	if outcome != "" && original.Data.Command != (commands.ItemUpgrade{}).CommandType() {
		return refuse(events.NotAllowed, id, "request %q is a batch with an upgrade, whose event does not say what each try did: use `satchel clawback`")
	}
	change := map[events.Outcome]int{events.Upgraded: 1, events.Downgraded: -1}[outcome]
	if change == 0 {
		return nil
	}
	left := original.Data.Replay.Effects.Instances[0]
	instance, err := find[*state.Instance](d, state.KindInstance, left.InstanceID)
	if err != nil {
		return err
	}
	if _, pending := d.upgrading[left.InstanceID]; pending || instance.Owner != d.self || instance.UpgradeLevel != left.UpgradeLevel {
		return refuse(events.NotAllowed, left.InstanceID,
			"instance %q has left the player or changed level since: reverse that first, or use `satchel clawback`")
	}
	edit(d, instance).UpgradeLevel -= change
	return nil
}

func purchasesIn(original *state.Event) (purchases []events.Refund) {
	for i, step := range original.Data.Steps {
		if step.OfferID == "" {
			continue
		}
		refund := events.Refund{OfferID: step.OfferID, Count: step.Count}
		for _, p := range original.Data.PostingsOf(i) {
			if p.To == "sink:shop" {
				set(&refund.Price, p.Asset, refund.Price[p.Asset]+p.Amount)
			}
		}
		purchases = append(purchases, refund)
	}
	return purchases
}

// freeLimits uncounts what the original counted, unless that period is over, and says whether there was any.
func (d *draft) freeLimits(original *state.Event) (counted bool) {
	uses := map[string]int64{}
	for _, step := range original.Data.Steps {
		for _, name := range []string{"offer:" + step.OfferID, "limit:offer:" + step.OfferID, "limit:recipe:" + step.RecipeID} {
			uses[name] = sum(uses[name], step.Count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(original.Data.Replay.Effects.Counters)) {
		offerID, forLife := strings.CutPrefix(name, "offer:")
		if forLife && original.Data.Steps == nil {
			uses[name] = min(d.purchasesOf(offerID, original), original.Data.Replay.Effects.Counters[name])
		}
		if uses[name] == 0 {
			continue
		}
		counted = true
		d.spend(1, documentWork)
		if forLife {
			d.setCounter(name, max(0, d.counter(name)-uses[name]))
		} else if q, ok := d.quotaNamed(name); ok && d.Now.Before(d.Catalog.Reset.End(q.Per, original.Time)) {
			d.restartCounter(name, max(0, d.used(q)-uses[name]))
		}
	}
	return counted
}

// purchasesOf is for an event of format 1, which has no count. What the shop gave tells that of a
// lone purchase, and any other bought at least one.
func (d *draft) purchasesOf(offerID string, original *state.Event) int64 {
	offer := d.Catalog.Offers[offerID]
	if offer == nil || entries(offer.Gives) == 0 || original.Data.Command != (commands.ShopBuy{}).CommandType() {
		return 1
	}
	given, each := map[string]int64{}, map[string]int64{}
	for _, p := range original.Data.Postings {
		if p.From == "source:shop" {
			given[p.Asset] = sum(given[p.Asset], p.Amount)
		}
	}
	for id, amount := range offer.Gives.Currencies {
		each[currencyAsset(id)] = amount
	}
	for _, item := range offer.Gives.Items {
		each[itemAsset(item.TemplateID)] = sum(each[itemAsset(item.TemplateID)], item.Quantity)
	}
	count := int64(maxAmount)
	for asset, amount := range each {
		count = min(count, given[asset]/amount)
	}
	return cmp.Or(count, 1)
}

func (f *forecast) reverse(c commands.AdminReverse) {
	r := state.Request{PlayerID: f.playerID, ID: c.RequestID}
	f.needs.Answers = append(f.needs.Answers, r)
	f.want(state.KindReversal, reversalID(r))
	if original, _ := f.world.Answer(r); original != nil {
		for _, id := range original.Data.Created.Mail {
			f.want(state.KindMail, id)
		}
		for _, instance := range original.Data.Replay.Effects.Instances {
			f.instances(instance.InstanceID)
		}
	}
}
