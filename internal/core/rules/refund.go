package rules

import (
	"slices"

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
			return commands.AdminRefund{Goods: o.Goods("goods", intake.HeldGoods), GuildID: o.OptionalID("guildId"), Force: o.OptionalFlag("force")}
		},
		loads: func(f *forecast, c commands.AdminRefund) {
			if f.instances(c.Goods.Instances...); c.GuildID != "" {
				f.guild(c.GuildID, nil)
			}
		},
		rule: (*draft).adminRefund,
	})
}

const refundSource = "source:refund"

func (d *draft) adminRefund(c commands.AdminRefund) error {
	if c.GuildID != "" {
		return d.refundVault(c)
	}
	if r := d.restriction(); r.IsClosed() {
		return restricted(d.request.PlayerID, r)
	}
	destroyed, err := d.instances(c.Goods.Instances)
	if err != nil {
		return err
	}
	made, err := d.mintLost(c)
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
	if err := d.transfer(made, refundSource, accountOf(mail)); err != nil {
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

// mintLost takes a forced item whose definition is gone for a stack.
func (d *draft) mintLost(c commands.AdminRefund) (commands.Goods, error) {
	if !c.Force {
		return d.mint(c.Goods, refundSource)
	}
	defined, asIs := commands.Goods{}, commands.Goods{Currencies: c.Goods.Currencies}
	for _, item := range c.Goods.Items {
		if d.Catalog.Items[item.TemplateID] != nil {
			defined.Items = append(defined.Items, item)
		} else {
			asIs.Items = append(asIs.Items, item)
		}
	}
	made, err := d.mint(defined, refundSource)
	if err != nil {
		return made, err
	}
	return merged(made, asIs)
}

// refundVault may leave a vault over its slots or a cap, as a patch may.
func (d *draft) refundVault(c commands.AdminRefund) error {
	guild, err := find[*state.Guild](d, state.KindGuild, c.GuildID)
	if err != nil {
		return err
	}
	if len(guild.Members) == 0 {
		return refuse(events.NotFound, c.GuildID, "guild %q was disbanded")
	}
	vault, err := find[*state.Vault](d, state.KindVault, c.GuildID)
	if err != nil {
		return err
	}
	d.spend(entries(vault.Goods), entryWork)
	if len(c.Goods.Instances) > 0 || slices.ContainsFunc(c.Goods.Items, func(item commands.Item) bool { return isEquipment(d.Catalog, item.TemplateID) }) {
		return refuse(events.NotAllowed, c.GuildID, "equipment is refunded to a player, not to guild %q")
	}
	made, err := d.mintLost(c)
	if err != nil {
		return err
	}
	if err := d.transfer(made, refundSource, guildAccount(c.GuildID)); err != nil {
		return err
	}
	goods, err := merged(vault.Goods, made)
	if err != nil {
		return err
	}
	return d.fillVault(vault, goods)
}
