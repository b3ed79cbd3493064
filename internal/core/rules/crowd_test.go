package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	cmds "github.com/satchel/satchel/pkg/commands"
)

// crowd makes up commands. It looks at the state so that many apply, and errs so that many do not.
type crowd struct {
	*game
	rng *rand.Rand
	// recent has the latest ids of each kind, open or not, and under a player's id their requests that moved goods.
	recent map[state.Kind][]string
	// applied has the types of command that have succeeded.
	applied map[string]bool
}

var crowdPlayers = []string{"p1", "p2", "p3", "p4", "p5", "p6"}

func oneOf[T any](c *crowd, options ...T) T { return options[c.rng.IntN(len(options))] }

func (c *crowd) chance(oneIn int) bool { return c.rng.IntN(oneIn) == 0 }

// someone is mostly a player who can act: one who has closed their account starts another.
func (c *crowd) someone() string {
	id := oneOf(c, crowdPlayers...)
	for c.player(id).Profile().Restriction.IsClosed() && !c.chance(20) {
		id = "p" + id
	}
	return id
}

// member is mostly someone on the guild's roster.
func (c *crowd) member(guildID string) string {
	if guild, ok := c.stored.Documents[state.Key{Kind: state.KindGuild, ID: guildID}].(*state.Guild); ok && len(guild.Members) > 0 && !c.chance(4) {
		return oneOf(c, guild.Members...).PlayerID
	}
	return c.someone()
}

func (c *crowd) amount(most int64) int64 {
	if c.chance(60) {
		return cmds.MaxAmount
	}
	return 1 + c.rng.Int64N(most)
}

func (c *crowd) observe(e *state.Event) {
	if c.applied == nil {
		c.applied = map[string]bool{}
	}
	c.applied[e.Data.Command] = c.applied[e.Data.Command] || e.Data.Error == nil
	created := e.Data.Created
	var request []string
	if len(e.Data.Postings) > 0 {
		request = []string{e.Data.RequestID}
	}
	for kind, ids := range map[state.Kind][]string{
		state.KindInstance: created.Instances, state.KindMail: created.Mail, state.KindTrade: created.Trades, state.KindOrder: created.Orders,
		state.Kind(e.Subject): request,
	} {
		all := slices.Concat(c.recent[kind], ids)
		c.recent[kind] = all[max(0, len(all)-8):]
	}
}

func (c *crowd) id(kind state.Kind) string {
	if len(c.recent[kind]) == 0 {
		return "none"
	}
	return oneOf(c, c.recent[kind]...)
}

// instance is usually one that the player holds.
func (c *crowd) instance(playerID string) string {
	owned := c.stored.Players[playerID]
	held := []string{c.id(state.KindInstance)}
	if worn := owned.Profile.Equipment["weapon"]; worn != "" {
		held = append(held, worn)
	}
	for _, chunk := range owned.Chunks {
		for _, slot := range chunk.Slots {
			if slot.InstanceID != "" {
				held = append(held, slot.InstanceID, slot.InstanceID)
			}
		}
	}
	return oneOf(c, held...)
}

func (c *crowd) latestMail(playerID string) string {
	if inbox := c.stored.inbox(playerID); len(inbox) > 0 {
		return inbox[len(inbox)-1].ID
	}
	return "none"
}

func (c *crowd) fresh() cmds.Goods {
	goods := oneOf(c, items(oneOf(c, "1001", "1002", "1002", "1003", "2001"), c.amount(30)), items(oneOf(c, "3001", "3001", "3002"), c.amount(2)))
	goods.Currencies = map[string]int64{oneOf(c, "gold", "gold", "gem"): c.amount(400)}
	return goods
}

func (c *crowd) held(playerID string) cmds.Goods {
	goods := oneOf(c,
		gold(c.amount(40)), cmds.Goods{Currencies: map[string]int64{oneOf(c, "gold", "gem"): 1}},
		items(oneOf(c, "1001", "1002", "1003"), c.amount(6)), cmds.Goods{Instances: []string{c.instance(playerID)}})
	if c.chance(4) {
		goods.Items = append(goods.Items, cmds.Item{TemplateID: "1002", Quantity: c.amount(3)})
	}
	return goods
}

func (c *crowd) vaulted(guildID string) cmds.Goods {
	if vault, ok := c.stored.Documents[state.Key{Kind: state.KindVault, ID: guildID}].(*state.Vault); ok && !c.chance(4) {
		if len(vault.Goods.Instances) > 0 && c.chance(2) {
			return cmds.Goods{Instances: vault.Goods.Instances[:1]}
		}
		return vault.Goods
	}
	return c.held("p1")
}

func (c *crowd) payload(p string) cmds.Payload {
	other, guild, seconds := c.someone(), oneOf(c, "g1", "g2"), 1+c.rng.Int64N(60)
	shortfall := oneOf(c, cmds.ShortfallReject, cmds.ShortfallForgive, cmds.ShortfallDebt)
	return oneOf[cmds.Payload](c,
		cmds.Grant(c.fresh()), cmds.Grant(c.fresh()), cmds.Consume(c.held(p)), cmds.ShopSell(c.held(p)),
		cmds.Consume{Instances: []string{c.instance(p)}}, cmds.Exchange{Take: c.held(p), Give: c.fresh()},
		cmds.ShopBuy{OfferID: oneOf(c, "potion", "starter"), Count: c.amount(2)}, cmds.Craft{RecipeID: "sword", Count: 1},
		cmds.LootRoll{LootID: "chest", Count: c.amount(5)}, cmds.ItemUse{TemplateID: oneOf(c, "1001", "1003", "2001"), Count: c.amount(2)},
		cmds.PlayerUpdate{Level: new(1 + c.rng.IntN(30)), BagSlots: new(oneOf(c, 4, 12, 30, 130))},
		cmds.ItemMove{From: c.rng.IntN(8), To: oneOf(c, c.rng.IntN(8), 98+c.rng.IntN(4)), Quantity: oneOf(c, 0, c.amount(5))},
		cmds.ItemEquip{InstanceID: c.instance(p)}, cmds.ItemUnequip{Slot: oneOf(c, "weapon", "helmet")},
		cmds.ItemUpgrade{InstanceID: c.instance(p)}, cmds.ItemRepair{InstanceID: c.instance(p)},
		cmds.ItemWear{InstanceID: c.instance(p), Amount: c.amount(60)}, cmds.ItemLock{InstanceID: c.instance(p), Locked: c.chance(3)},
		cmds.ItemSetProperties{InstanceID: c.instance(p), Properties: fmt.Appendf(nil, `{"n":%d}`, seconds%2)},
		cmds.MailGrant{Goods: c.fresh(), ExpiresInSeconds: oneOf(c, 0, seconds)},
		cmds.MailSend{To: other, Goods: c.held(p), ExpiresInSeconds: seconds},
		cmds.MailDecline{MailID: c.latestMail(p)}, cmds.MailClaim{}, cmds.MailClaim{MailID: c.id(state.KindMail)},
		cmds.TradeOffer{To: other, Give: c.held(p), Want: c.held(other), ExpiresInSeconds: 4 * seconds},
		cmds.TradeOffer{To: other, Give: c.held(p), ExpiresInSeconds: 4 * seconds},
		cmds.TradeAccept{TradeID: c.id(state.KindTrade)}, cmds.TradeAccept{TradeID: c.id(state.KindTrade)},
		cmds.TradeCancel{TradeID: c.id(state.KindTrade)},
		cmds.MarketList{Goods: c.held(p), Currency: "gold", Price: c.amount(30), Auction: c.chance(2), ExpiresInSeconds: 4 * seconds},
		cmds.MarketBuy{OrderID: c.id(state.KindOrder)}, cmds.MarketCancel{OrderID: c.id(state.KindOrder)},
		cmds.MarketBid{OrderID: c.id(state.KindOrder), Amount: c.amount(90)}, cmds.MarketBid{OrderID: c.id(state.KindOrder), Amount: c.amount(90)},
		cmds.GuildCreate{GuildID: guild},
		cmds.AdminRefund{Goods: oneOf(c, c.fresh(), cmds.Goods{Instances: []string{c.id(state.KindInstance)}})},
		cmds.AdminRevoke{Goods: c.held(p), Shortfall: shortfall}, cmds.AdminSeize{GuildID: guild, Goods: c.vaulted(guild)},
		cmds.AdminReverse{RequestID: c.id(state.Kind(p)), Shortfall: shortfall}, cmds.AdminReverse{RequestID: c.id(state.Kind(p)), Shortfall: shortfall},
		cmds.GuildSetMember{GuildID: guild, MemberID: other, Role: oneOf(c, cmds.RoleOwner, cmds.RoleOwner, cmds.RoleOfficer, cmds.RoleMember, cmds.RoleNone)},
		cmds.GuildDeposit{GuildID: guild, Goods: c.held(p)}, cmds.GuildWithdraw{GuildID: guild, Goods: c.vaulted(guild)},
	)
}

func (c *crowd) next() cmds.Command {
	c.now = c.now.Add(oneOf(c, 0, 300*time.Microsecond, 700*time.Millisecond))
	if kind := oneOf(c, state.KindMail, state.KindTrade, state.KindOrder); c.chance(8) {
		if e := state.EscrowOf(c.stored.Documents[state.Key{Kind: kind, ID: c.id(kind)}]); e != nil {
			return expiry(kind, e)
		}
	}
	command := cmds.Command{PlayerID: c.someone()}
	if c.player(command.PlayerID).Profile().Restriction.InForce(c.now) && c.chance(4) {
		command.Payload = cmds.PlayerRestrict{Scope: cmds.ScopeNone}
		return command
	}
	if c.chance(100) {
		return c.broadcast()
	}
	command.Payload = c.payload(command.PlayerID)
	if c.chance(6) {
		command.Payload = c.improvise(command.PlayerID)
	}
	switch payload := command.Payload.(type) {
	case cmds.GuildSetMember:
		command.PlayerID = c.member(payload.GuildID)
	case cmds.GuildWithdraw:
		command.PlayerID = c.member(payload.GuildID)
	}
	if c.chance(5) {
		// Repeating a step is the shortest way to spend one thing twice.
		command.Payload = cmds.Batch{Commands: []cmds.Payload{command.Payload, oneOf(c, command.Payload, c.payload(command.PlayerID))}}
	}
	if c.chance(20) {
		command.OnceKey = fmt.Sprint("key", c.rng.IntN(20))
	}
	return command
}

func (c *crowd) broadcast() cmds.Command {
	command := cmds.Command{PlayerID: cmds.NamespacePlayerID, Actor: "gm", Reason: "test"}
	command.Payload = cmds.AdminBroadcast{Goods: c.fresh(), ExpiresInSeconds: c.rng.Int64N(60), MinLevel: c.rng.Int64N(3)}
	if all, ok := c.stored.Documents[state.Key{Kind: state.KindBroadcasts, ID: state.BroadcastsID}].(*state.Broadcasts); ok && c.chance(3) {
		command.Payload = cmds.AdminWithdraw{BroadcastID: oneOf(c, all.List...).ID}
	} else if c.chance(3) {
		command.Payload = cmds.AdminExport{PlayerID: c.someone()}
	}
	return command
}

func expiry(kind state.Kind, e *state.Escrow) cmds.Command {
	command := cmds.Command{PlayerID: e.From, Payload: intake.Expire{Kind: string(kind), ID: e.ID}}
	if e.From == "" {
		command.PlayerID = e.To
	}
	return command
}
