package rules

import (
	"fmt"
	"slices"

	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// burn takes a cost from the player to a sink.
func (d *draft) burn(cost commands.Goods, sink string) error {
	goods, err := d.payable(cost)
	if err != nil {
		return err
	}
	if err := d.remove(goods); err != nil {
		return err
	}
	return d.transfer(goods, d.self, sink)
}

// surrender takes goods from the player into an account from which another player can get them.
func (d *draft) surrender(goods commands.Goods, escrow string) error {
	if err := d.checkPassable(goods); err != nil {
		return err
	}
	if err := d.remove(goods); err != nil {
		return err
	}
	return d.transfer(goods, d.self, escrow)
}

// remove takes goods out of the wallet and the bag. They need no definition if they are held.
func (d *draft) remove(goods commands.Goods) error {
	d.spend(entries(goods), entryWork)
	for _, id := range currenciesOf(goods) {
		amount, balance := goods.Currencies[id], d.balance(id)
		switch {
		case balance == 0 && d.Catalog.Currencies[id] == nil:
			return d.noCurrency(id)
		case balance < amount:
			return insufficient(events.InsufficientFunds, currencyAsset(id), amount, balance)
		}
		d.setBalance(id, balance-amount)
	}
	for _, item := range goods.Items {
		if held := d.bag.held(item.TemplateID); held < item.Quantity {
			return d.lacking(item, held)
		}
		if err := d.bag.drain(item.TemplateID, item.Quantity); err != nil {
			return err
		}
	}
	if err := d.require(state.KindInstance, goods.Instances...); err != nil {
		return err
	}
	for _, id := range goods.Instances {
		instance, err := d.own(id)
		if err != nil {
			return err
		}
		if err := checkLoose(instance); err != nil {
			return err
		}
		if err := d.bag.lift(id); err != nil {
			return err
		}
	}
	return nil
}

// lacking explains why a bag or a vault cannot supply an item.
func (d *draft) lacking(item commands.Item, held int64) error {
	if held == 0 {
		if err := d.checkStackable(item.TemplateID); err != nil {
			return err
		}
	}
	return insufficient(events.InsufficientItems, itemAsset(item.TemplateID), item.Quantity, held)
}

func (d *draft) checkStackable(templateID string) error {
	switch template := d.Catalog.Items[templateID]; {
	case template == nil:
		return undefined("item", templateID)
	case template.Equipment != nil:
		return refuse(events.InvalidCommand, templateID, "item %q is equipment: name its instances")
	}
	return nil
}

// heldBy returns an instance that an account holds.
func (d *draft) heldBy(account, id string) (*state.Instance, error) {
	instance, err := find[*state.Instance](d, state.KindInstance, id)
	switch {
	case err != nil:
		return nil, err
	case instance.Owner == account:
		return instance, nil
	case instance.Location == state.Destroyed:
		return nil, refuse(events.NotFound, id, "instance %q was destroyed")
	case instance.Location == state.InEscrow:
		return nil, refuse(events.NotAllowed, id, "instance %q is in escrow")
	}
	return nil, refuse(events.NotAllowed, id, "instance %q is not held by %s", account)
}

// own returns one of the player's instances for a step to act on.
func (d *draft) own(id string) (*state.Instance, error) {
	if err := d.checkUnstaked(id); err != nil {
		return nil, err
	}
	instance, err := d.heldBy(d.self, id)
	if err != nil {
		return nil, err
	}
	return instance, d.checkUnlapsed(instance)
}

// checkUnstaked refuses a step that would act on an instance only if its upgrade spared it.
func (d *draft) checkUnstaked(id string) error {
	if d.staked[id] {
		return refuse(events.NotAllowed, id, "an earlier upgrade in this batch could destroy instance %q: send this step as another command")
	}
	return nil
}

func checkLoose(instance *state.Instance) error {
	switch {
	case instance.Locked:
		return refuse(events.ItemLocked, instance.InstanceID, "instance %q is locked")
	case instance.Location == state.Equipped:
		return refuse(events.NotAllowed, instance.InstanceID, "instance %q is being worn")
	}
	return nil
}

func (d *draft) instances(ids []string) ([]*state.Instance, error) {
	if err := d.require(state.KindInstance, ids...); err != nil {
		return nil, err
	}
	var instances []*state.Instance
	for _, id := range ids {
		instance, err := find[*state.Instance](d, state.KindInstance, id)
		if err != nil {
			return nil, err
		}
		instances = append(instances, instance)
	}
	return instances, nil
}

// transfer posts goods from one account to another and gives their instances the new owner.
// The caller updates the wallet, bag or document at each end.
func (d *draft) transfer(goods commands.Goods, from, to string) error {
	d.spend(entries(goods), postingWork)
	// Goods from outside are the player's, even while they wait in mail.
	players := from == d.self || to == d.self || state.Outside(from)
	for _, id := range currenciesOf(goods) {
		asset := currencyAsset(id)
		d.post(asset, goods.Currencies[id], from, to)
		if players {
			d.noteBinding(asset, d.boundCurrency(id))
		}
	}
	for _, item := range goods.Items {
		asset := itemAsset(item.TemplateID)
		d.post(asset, item.Quantity, from, to)
		if players {
			d.noteBinding(asset, d.boundTemplate(item.TemplateID))
		}
	}
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if err := d.transferInstance(instance, from, to); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) transferInstance(instance *state.Instance, from, to string) error {
	instance = edit(d, instance)
	if instance.Owner != from {
		// Going on would duplicate it.
		return fmt.Errorf("%s lists instance %s, whose owner is %s: run satchel verify", from, instance.InstanceID, instance.Owner)
	}
	d.spend(len(instance.Affixes), affixWork)
	d.noteGear(instance.TemplateID, from, to)
	instance.Owner, instance.Keeper = to, ""
	switch {
	case to == d.self:
		instance.Location = state.InBag
	case state.Outside(to):
		// The stores index every deadline that an instance has.
		instance.Location, instance.ExpiresAt, instance.EndsAt = state.Destroyed, nil, instance.ExpiresAt
		if to == closeSink {
			// The game may have kept a name there.
			instance.Properties = nil
		}
	default:
		instance.Location = state.InEscrow
		if instance.ExpiresAt != nil {
			instance.Keeper = d.request.PlayerID
		}
	}
	d.postings = append(d.postings, events.Posting{
		Asset: itemAsset(instance.TemplateID), Amount: 1, From: from, To: to, InstanceID: instance.InstanceID,
	})
	return nil
}

func (d *draft) post(asset string, amount int64, from, to string) {
	if amount > 0 {
		// Most commands post twice.
		d.postings = append(slices.Grow(d.postings, 2), events.Posting{Asset: asset, Amount: amount, From: from, To: to})
	}
}
