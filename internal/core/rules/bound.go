package rules

import (
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// boundPrefix, with an asset, names a counter that is 1 if the asset was bound when it last came to
// or left the player. It answers where no catalog does, as after a replay: events restore no catalog.
const boundPrefix = "bound:"

func (d *draft) boundCurrency(id string) bool {
	if bound, known := d.Catalog.BoundCurrency(id); known {
		return bound
	}
	return d.counter(boundPrefix+currencyAsset(id)) > 0
}

func (d *draft) boundTemplate(id string) bool {
	if bound, known := d.Catalog.BoundItem(id); known {
		return bound
	}
	return d.counter(boundPrefix+itemAsset(id)) > 0
}

// noteBinding writes nothing for an asset that was never bound.
func (d *draft) noteBinding(asset string, bound bool) {
	switch noted := d.counter(boundPrefix+asset) > 0; {
	case bound && !noted:
		d.setCounter(boundPrefix+asset, 1)
	case noted && !bound:
		d.setCounter(boundPrefix+asset, 0)
	}
}

// checkPassable refuses goods that may not pass to another player.
func (d *draft) checkPassable(goods commands.Goods) error {
	if err := d.checkUnbound(goods); err != nil {
		return err
	}
	return d.checkTransferable(goods)
}

func (d *draft) checkUnbound(goods commands.Goods) error {
	bound := func(asset, id string) error {
		return reject(events.ItemBound, events.Details{Asset: asset, ID: id}, "%s is bound, and cannot pass to another player", asset)
	}
	for _, id := range currenciesOf(goods) {
		if d.boundCurrency(id) {
			return bound(currencyAsset(id), id)
		}
	}
	for _, item := range goods.Items {
		if d.boundTemplate(item.TemplateID) {
			return bound(itemAsset(item.TemplateID), item.TemplateID)
		}
	}
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if instance.Location != state.Destroyed && (instance.Bound || d.boundTemplate(instance.TemplateID)) {
			return bound(itemAsset(instance.TemplateID), instance.InstanceID)
		}
	}
	return nil
}
