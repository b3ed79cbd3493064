package rules

import (
	"cmp"
	"slices"

	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Switches says what the controls stop in a catalog. Each check returns the rejection that a command would get.
type Switches struct {
	controls *state.Controls
	catalog  *catalog.Catalog
	// offWithin has, for each table looked at, one that is off and that it is or may open, or "".
	offWithin map[string]string
	// looked counts the prizes looked at.
	looked int
}

// NewSwitches serves one goroutine.
func NewSwitches(controls *state.Controls, c *catalog.Catalog) Switches {
	return Switches{controls: controls, catalog: c}
}

func (s *Switches) check(kind commands.SwitchKind, id string) error {
	if len(s.controls.Off) == 0 || !s.controls.IsOff(kind, id) {
		return nil
	}
	return reject(events.Disabled, events.Details{ID: id}, "%s %q is switched off", kind, id)
}

// CheckOffer covers the command that buys it, and its loot.
func (s *Switches) CheckOffer(id string) error {
	if len(s.controls.Off) == 0 {
		return nil
	}
	return cmp.Or(s.check(commands.SwitchCommand, commands.ShopBuy{}.CommandType()), s.check(commands.SwitchOffer, id), s.CheckLoot(s.catalog.Offers[id].Loot))
}

// CheckLoot covers every table that this one may open. Waiting for the roll would make a rejection a reroll.
func (s *Switches) CheckLoot(id string) error {
	if id == "" || !s.controls.AnyOff(commands.SwitchLoot) {
		return nil
	}
	switch off := s.findOff(id); off {
	case "", id:
		return s.check(commands.SwitchLoot, id)
	default:
		return refuse(events.Disabled, off, "loot %q is switched off, and %q may open it", id)
	}
}

func (s *Switches) findOff(id string) string {
	if s.controls.IsOff(commands.SwitchLoot, id) {
		return id
	}
	off, seen := s.offWithin[id]
	if seen {
		return off
	}
	for _, prize := range s.catalog.Loot[id].Prizes() {
		if s.looked++; prize.Loot != "" && off == "" {
			off = s.findOff(prize.Loot)
		}
	}
	set(&s.offWithin, id, off)
	return off
}

// checkSwitch lets a batch through if it holds only what cannot be stopped.
func (d *draft) checkSwitch(payload commands.Payload) error {
	if len(d.Controls.Off) == 0 {
		return nil
	}
	stoppable := func(step commands.Payload) bool { return !definitionOf(step).Unstoppable() }
	if batch, ok := payload.(commands.Batch); ok && !slices.ContainsFunc(batch.Commands, stoppable) {
		return nil
	}
	return d.switches.check(commands.SwitchCommand, payload.CommandType())
}

// checkTransferable guards every way by which goods pass between players, or are promised.
func (d *draft) checkTransferable(goods commands.Goods) error {
	if !d.Controls.AnyOff(commands.SwitchAsset) || definitions[d.steps[d.current].Command].Unstoppable() {
		return nil
	}
	p, err := d.partByTransfer(goods)
	return cmp.Or(err, p.why)
}

// parted is goods divided by whether their transfers are switched off.
type parted struct {
	free, stopped commands.Goods
	// why is the rejection for the first that are stopped.
	why error
}

func (d *draft) partByTransfer(goods commands.Goods) (p parted, _ error) {
	d.spend(entries(goods), entryWork)
	side := func(asset string) *commands.Goods {
		if !d.Controls.IsOff(commands.SwitchAsset, asset) {
			return &p.free
		}
		if p.why == nil {
			p.why = reject(events.Disabled, events.Details{Asset: asset}, "transfers of %s are switched off", asset)
		}
		return &p.stopped
	}
	for _, id := range currenciesOf(goods) {
		set(&side(currencyAsset(id)).Currencies, id, goods.Currencies[id])
	}
	for _, item := range goods.Items {
		to := side(itemAsset(item.TemplateID))
		to.Items = append(to.Items, item)
	}
	instances, err := d.instances(goods.Instances)
	if err != nil {
		return p, err
	}
	for _, instance := range instances {
		to := side(itemAsset(instance.TemplateID))
		to.Instances = append(to.Instances, instance.InstanceID)
	}
	return p, nil
}

// partMail stops only what came from another player. Refunds, returns and the studio's mail go on.
func (d *draft) partMail(mail *state.Mail) (parted, error) {
	if !d.Controls.AnyOff(commands.SwitchAsset) || !slices.Contains([]string{"send", "trade", "win", "proceeds"}, mail.Cause) {
		return parted{free: mail.Goods}, nil
	}
	return d.partByTransfer(mail.Goods)
}
