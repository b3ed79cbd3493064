package traffic

import (
	"slices"
	"strings"

	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// Observe teaches the players the result of a command that Next returned.
func (g *Generator) Observe(command commands.Command, result events.Result) {
	p := g.byID[command.PlayerID]
	switch {
	case result.Error != nil:
		p.learnRejection(command.Payload, result.Error)
	case result.Status == events.Applied:
		p.learnHoldings(command, result)
		p.learnReversible(command)
		g.learnShared(p, command.Payload, result.Created)
	}
	p.version = max(p.version, result.Version)
}

// learnRejection corrects a belief that a lost, late or repeated result left wrong.
func (p *player) learnRejection(payload commands.Payload, rejection *events.Error) {
	if _, id, ok := strings.Cut(rejection.Details.Asset, ":"); ok && rejection.Details.Available != nil {
		p.stock[id] = min(p.stock[id], *rejection.Details.Available)
	}
	if rejection.Code == events.NotFound {
		p.forgetGear(rejection.Details.ID)
	}
	if move, ok := payload.(commands.ItemMove); ok {
		p.forgetStack(move.From)
	}
}

func (p *player) forgetStack(slot int) {
	p.stacks = slices.DeleteFunc(p.stacks, func(known int) bool { return known == slot })
}

func (p *player) learnHoldings(command commands.Command, result events.Result) {
	account := "player:" + p.id
	for _, posting := range result.Postings {
		switch _, id, _ := strings.Cut(posting.Asset, ":"); {
		case posting.InstanceID != "":
		case posting.To == account:
			p.stock[id] += posting.Amount
		case posting.From == account && (posting.To == events.SinkDebt || strings.HasPrefix(posting.To, "source:")):
			// The player had not set this aside.
			p.stock[id] = max(0, p.stock[id]-posting.Amount)
		}
	}
	current := command.RequestID == p.lastRequest
	if current {
		for currency, balance := range result.Changed.Currencies {
			p.stock[currency] = balance
		}
	}
	for _, slot := range result.Changed.Slots {
		p.forgetStack(slot.Slot)
		if slot.Quantity > 0 && slot.InstanceID == "" {
			p.stacks = append(p.stacks, slot.Slot)
		}
	}
	_, upgraded := command.Payload.(commands.ItemUpgrade)
	for _, instance := range result.Changed.Instances {
		piece := p.findGear(func(piece *gear) bool { return piece.id == instance.InstanceID })
		arrived := slices.ContainsFunc(result.Postings, func(posting events.Posting) bool { return posting.InstanceID == instance.InstanceID })
		switch {
		case instance.Owner != account:
			p.forgetGear(instance.InstanceID)
		case piece == nil && (arrived || upgraded):
			p.gear = append(p.gear, gearOf(instance))
		case piece != nil && current:
			*piece = *gearOf(instance)
		case piece != nil && result.Outcome == events.Kept:
			piece.level = instance.UpgradeLevel
		}
	}
}

func gearOf(instance events.Instance) *gear {
	return &gear{
		id: instance.InstanceID, template: instance.TemplateID, level: instance.UpgradeLevel,
		worn: instance.Location == "equipped", locked: instance.Locked, bound: instance.Bound,
		damaged: instance.Durability < 100,
	}
}

// learnShared notes the mail, trades, orders and guilds that an applied command made or changed.
func (g *Generator) learnShared(p *player, payload commands.Payload, created events.Created) {
	switch payload := payload.(type) {
	case commands.MailSend:
		g.byID[payload.To].mail = append(g.byID[payload.To].mail, created.Mail...)
		g.byID[payload.To].lastGift = created.Mail[0]
	case commands.MailGrant, commands.Grant, commands.LootRoll, commands.ItemUse:
		p.mail = append(p.mail, created.Mail...)
	case commands.TradeOffer:
		to := g.byID[payload.To]
		for _, id := range created.Trades {
			to.trades = append(to.trades, &trade{id: id, offerer: p, price: payload.Want.Currencies[gold]})
		}
	case commands.MarketList:
		for _, id := range created.Orders {
			o := &order{id: id, seller: p, price: payload.Price}
			if payload.Auction {
				g.auctions = append(g.auctions[max(len(g.auctions)+1-maxAuctions, 0):], o)
			} else {
				g.orders = append(g.orders, o)
			}
		}
	case commands.GuildCreate:
		if g.guild(payload.GuildID) == nil {
			p.guild, p.officer = &guild{id: payload.GuildID, owner: p}, true
			g.guilds = append(g.guilds, p.guild)
		}
	case commands.GuildSetMember:
		if member := g.byID[payload.MemberID]; payload.Role != commands.RoleNone && member.guild == nil {
			member.guild, member.officer = g.guild(payload.GuildID), payload.Role == commands.RoleOfficer
		}
	case commands.GuildDeposit:
		g.guild(payload.GuildID).gold += payload.Goods.Currencies[gold]
	}
}

func (g *Generator) guild(id string) *guild {
	if i := slices.IndexFunc(g.guilds, func(known *guild) bool { return known.id == id }); i >= 0 {
		return g.guilds[i]
	}
	return nil
}
