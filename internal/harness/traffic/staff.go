package traffic

import (
	"slices"

	"github.com/satchel/satchel/pkg/commands"
)

func (p *player) suffers(payload commands.Payload, reason string) commands.Command {
	command := p.does(payload, reason)
	command.Actor = "gm:1"
	return command
}

// reverse answers a store's chargeback, or refunds a purchase.
func (g *Generator) reverse(p *player) commands.Command {
	request, shortfall, reason := &p.lastPurchase, commands.ShortfallForgive, "refund"
	if g.oneIn(2) {
		request, shortfall, reason = &p.lastReceipt, commands.ShortfallDebt, "chargeback"
	}
	if *request == "" {
		return cannot
	}
	command := p.suffers(commands.AdminReverse{RequestID: *request, Shortfall: shortfall}, reason)
	*request = ""
	return command
}

// punish fines a player, takes down an order or takes from a vault.
func (g *Generator) punish(p *player) commands.Command {
	switch choice := g.rng.IntN(3); {
	case choice == 0 && len(g.orders) > 0:
		o := g.orders[0]
		g.orders = slices.Delete(g.orders, 0, 1)
		return o.seller.suffers(commands.AdminClose{OrderID: o.id}, "abuse")
	case choice == 1 && p.guild != nil:
		fine := min(p.guild.gold, 10)
		p.guild.gold -= fine
		return p.suffers(commands.AdminSeize{GuildID: p.guild.id, Goods: coins(max(fine, 1)), Shortfall: commands.ShortfallForgive}, "abuse")
	}
	fine := p.stock[gold] + g.between(1, 20)
	p.spend(gold, p.stock[gold])
	return p.suffers(commands.AdminRevoke{Goods: coins(fine), Shortfall: commands.ShortfallDebt}, "abuse")
}

// learnReversible notes what staff may undo.
func (p *player) learnReversible(command commands.Command) {
	if _, bought := command.Payload.(commands.ShopBuy); bought {
		p.lastPurchase = command.RequestID
	} else if command.OnceKey != "" {
		p.lastReceipt = command.RequestID
	}
}
