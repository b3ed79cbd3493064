package rules

import (
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func init() {
	define(command[commands.AdminRefund]{
		about: "Mails the player goods that they had lost. The instances are destroyed ones, which come back.",
		event: "satchel.goods.refunded",
		since: format.Two,
		staff: true,
		parse: func(o intake.Object) commands.AdminRefund {
			return commands.AdminRefund{Goods: o.Goods("goods", intake.HeldGoods)}
		},
		loads: func(f *forecast, c commands.AdminRefund) { f.instances(c.Goods.Instances...) },
		rule:  (*draft).adminRefund,
	})
}

func (d *draft) adminRefund(c commands.AdminRefund) error {
	const source = "source:refund"
	if r := d.restriction(); r.IsClosed() {
		return restricted(d.request.PlayerID, r)
	}
	destroyed, err := d.instances(c.Goods.Instances)
	if err != nil {
		return err
	}
	made, err := d.mint(c.Goods, source)
	if err != nil {
		return err
	}
	goods, err := merged(made, commands.Goods{Instances: c.Goods.Instances})
	if err != nil {
		return err
	}
	if entries(goods) > maxMailEntries {
		return overLimit("", "entries in one mail", int64(entries(goods)), maxMailEntries)
	}
	mail := d.newMail(d.request.PlayerID, "refund", goods)
	if err := d.transfer(made, source, accountOf(mail)); err != nil {
		return err
	}
	for _, instance := range destroyed {
		if instance.Location != state.Destroyed {
			return refuse(events.NotAllowed, instance.InstanceID, "instance %q still exists: take it from its holder first")
		}
		switch back, err := d.revive(instance.InstanceID, instance.Owner); {
		case err != nil:
			return err
		case !back:
			return refuse(events.Closed, instance.InstanceID, "rental %q has ended")
		}
		// What its last holder did to keep it does not bind this one.
		instance = edit(d, instance)
		instance.Locked = false
		if template := d.Catalog.Items[instance.TemplateID]; template != nil {
			instance.Bound = template.Bound
		}
		if err := d.transferInstance(instance, instance.Owner, accountOf(mail)); err != nil {
			return err
		}
	}
	return d.checkExit(mail)
}
