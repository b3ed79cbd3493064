package rules

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.ItemUpgrade]{
		about: "Pays for one try at the next upgrade level.",
		event: "satchel.item.upgrade_attempted",
		parse: func(o intake.Object) commands.ItemUpgrade {
			return commands.ItemUpgrade{InstanceID: o.ID("instanceId")}
		},
		loads: func(f *forecast, c commands.ItemUpgrade) { f.instances(c.InstanceID) },
		rule:  (*draft).itemUpgrade,
	})
}

// upgradeBytes is what an outcome can add to an event besides the instance's image, with the longest ids.
const upgradeBytes = 1280

// levels is where an instance can be once the upgrades so far are rolled.
type levels struct{ low, high int }

func (l levels) with(level int) levels { return levels{min(l.low, level), max(l.high, level)} }

// itemUpgrade accepts a try only if it is possible at every level that earlier tries could leave.
func (d *draft) itemUpgrade(c commands.ItemUpgrade) error {
	instance, gear, err := d.gear(c.InstanceID)
	if err != nil {
		return err
	}
	from, pending := d.upgrading[c.InstanceID]
	if !pending {
		from = levels{instance.UpgradeLevel, instance.UpgradeLevel}
	}
	steps := d.Catalog.Upgrades[gear.Upgrades]
	switch {
	case len(steps) == 0:
		return refuse(events.NotAllowed, instance.TemplateID, "item %q cannot be upgraded")
	case from.high >= len(steps):
		return overLimit(c.InstanceID, "upgrades", sum(int64(from.high), 1), int64(len(steps)))
	}
	to, risky := from.after(steps)
	if risky {
		if instance.Locked {
			return refuse(events.ItemLocked, c.InstanceID, "instance %q is locked, and this upgrade could destroy it")
		}
		set(&d.staked, c.InstanceID, true)
	}
	if from.low < from.high {
		err = d.payLater(c.InstanceID, steps, from)
	} else {
		err = d.burn(steps[from.low].Cost, "sink:upgrade")
	}
	if err != nil {
		return err
	}
	if !pending && steps[from.low].Chance >= 1 {
		edit(d, instance).UpgradeLevel++
		// The outcome is the last step's, so it waits behind earlier rolls.
		return d.inTurn(func() { d.outcome = events.Upgraded })
	}
	set(&d.upgrading, c.InstanceID, to)
	size, err := sizeOf(d, instance)
	if err != nil {
		return err
	}
	return d.chance(documentWork, int64(size)+upgradeBytes, func(rng *rand.Rand) error { return d.rollUpgrade(rng, c.InstanceID, steps) })
}

// after returns the levels that one more try can leave, and whether it can destroy.
func (l levels) after(steps []catalog.UpgradeStep) (next levels, risky bool) {
	next = levels{low: math.MaxInt}
	for level := l.low; level <= l.high; level++ {
		step := steps[level]
		if step.Chance > 0 {
			next = next.with(level + 1)
		}
		switch {
		case step.Chance >= 1:
		case step.OnFailure == catalog.Destroy:
			risky = true
		case step.OnFailure == catalog.Downgrade:
			next = next.with(max(0, level-1))
		default:
			next = next.with(level)
		}
	}
	return next, risky
}

// payLater sets aside the most that a try could cost. Once its level is known, the rest goes back.
func (d *draft) payLater(id string, steps []catalog.UpgradeStep, from levels) error {
	currencies, items := map[string]int64{}, map[string]int64{}
	for _, step := range steps[from.low : from.high+1] {
		d.spend(entries(step.Cost), postingWork)
		cost, err := merged(step.Cost)
		if err != nil {
			return err
		}
		for currency, amount := range cost.Currencies {
			currencies[currency] = max(currencies[currency], amount)
		}
		for _, item := range cost.Items {
			items[item.TemplateID] = max(items[item.TemplateID], item.Quantity)
		}
	}
	most := goodsOf(currencies, items)
	divided, err := d.divide(most)
	if err != nil {
		return err
	}
	most = divided.pay(most)
	if err := d.remove(most); err != nil {
		return err
	}
	// An asset may be posted twice: as the cost, and to mail.
	worst := d.Catalog.WorstOf(most)
	return d.chance(2*worst.Work, 2*worst.Bytes()+d.mailBytes(), func(*rand.Rand) error {
		instance, err := find[*state.Instance](d, state.KindInstance, id)
		if err != nil {
			return err
		}
		cost, err := merged(steps[instance.UpgradeLevel].Cost)
		if err != nil {
			return err
		}
		cost = divided.pay(cost)
		for currency, amount := range cost.Currencies {
			most.Currencies[currency] -= amount
		}
		for _, item := range cost.Items {
			items[item.TemplateID] -= item.Quantity
		}
		if err := d.transfer(cost, d.self, "sink:upgrade"); err != nil {
			return err
		}
		return d.deliver(goodsOf(most.Currencies, items), d.self)
	})
}

// goodsOf leaves out amounts of zero.
func goodsOf(currencies, items map[string]int64) (goods commands.Goods) {
	for id, amount := range currencies {
		if amount > 0 {
			set(&goods.Currencies, id, amount)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(items)) {
		if items[id] > 0 {
			goods.Items = append(goods.Items, commands.Item{TemplateID: id, Quantity: items[id]})
		}
	}
	return goods
}

func (d *draft) rollUpgrade(rng *rand.Rand, id string, steps []catalog.UpgradeStep) error {
	instance, err := find[*state.Instance](d, state.KindInstance, id)
	if err != nil {
		return err
	}
	switch step := steps[instance.UpgradeLevel]; {
	case rng.Float64() < step.Chance:
		d.outcome = events.Upgraded
		d.setLevel(instance, instance.UpgradeLevel+1)
	case step.OnFailure == catalog.Destroy:
		d.outcome = events.Destroyed
		return d.destroy(instance, "sink:upgrade")
	case step.OnFailure == catalog.Downgrade && instance.UpgradeLevel > 0:
		d.outcome = events.Downgraded
		d.setLevel(instance, instance.UpgradeLevel-1)
	default:
		d.outcome = events.Kept
	}
	return nil
}

// setLevel also corrects the lot, if a later step has listed the instance.
func (d *draft) setLevel(instance *state.Instance, level int) {
	edit(d, instance).UpgradeLevel = level
	for _, id := range d.created.Orders {
		order := d.images[state.Key{Kind: state.KindOrder, ID: id}].(*state.Order)
		if i := slices.IndexFunc(order.Lots, func(lot state.Lot) bool { return lot.InstanceID == instance.InstanceID }); i >= 0 {
			order.Lots[i].UpgradeLevel = level
		}
	}
}

func (d *draft) destroy(instance *state.Instance, sink string) error {
	if instance.Location == state.InBag {
		if err := d.bag.lift(instance.InstanceID); err != nil {
			return err
		}
	}
	// The catalog may have given its template another slot since it was put on.
	for _, worn := range []map[string]string{d.player.Profile().Equipment, maps.Clone(d.effects.Equipment)} {
		for slot := range worn {
			if d.wornAt(slot) == instance.InstanceID {
				set(&d.effects.Equipment, slot, "")
			}
		}
	}
	return d.transferInstance(instance, d.self, sink)
}
