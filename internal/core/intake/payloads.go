package intake

import (
	"cmp"
	"maps"
	"slices"

	cmds "github.com/satchel/satchel/pkg/commands"
)

const (
	hour      = 60 * 60
	day       = 24 * hour
	maxExpiry = 366 * day
	never     = 0

	maxBatch = 100
)

// payloads maps each command type to its reader.
var payloads = map[string]func(object) cmds.Payload{}

func define[P cmds.Payload](read func(object) P) {
	var payload P
	payloads[payload.CommandType()] = func(o object) cmds.Payload { return read(o) }
}

// Types lists every command type in order, the sweeper's included.
func Types() []string { return slices.Sorted(maps.Keys(payloads)) }

// A batch's reader looks in payloads, so the map cannot be a literal.
func init() {
	define(func(o object) cmds.Grant { return cmds.Grant(o.goods(withAttributes)) })
	define(func(o object) cmds.Consume { return cmds.Consume(o.goods(withInstances)) })
	define(readExchange)
	define(readShopBuy)
	define(func(o object) cmds.ShopSell { return cmds.ShopSell(o.goods(withInstances)) })
	define(func(o object) cmds.Craft { return cmds.Craft{RecipeID: o.requiredID("recipeId"), Count: o.times()} })
	define(func(o object) cmds.LootRoll { return cmds.LootRoll{LootID: o.requiredID("lootId"), Count: o.times()} })
	define(readPlayerUpdate)
	define(readBatch)

	define(func(o object) cmds.ItemUse {
		return cmds.ItemUse{TemplateID: o.requiredID("templateId"), Count: o.times()}
	})
	define(readItemMove)
	define(func(o object) cmds.ItemEquip { return cmds.ItemEquip{InstanceID: o.requiredID("instanceId")} })
	define(func(o object) cmds.ItemUnequip { return cmds.ItemUnequip{Slot: o.requiredID("slot")} })
	define(func(o object) cmds.ItemUpgrade { return cmds.ItemUpgrade{InstanceID: o.requiredID("instanceId")} })
	define(func(o object) cmds.ItemRepair { return cmds.ItemRepair{InstanceID: o.requiredID("instanceId")} })
	define(func(o object) cmds.ItemWear {
		return cmds.ItemWear{InstanceID: o.requiredID("instanceId"), Amount: o.requiredAmount("amount")}
	})
	define(func(o object) cmds.ItemLock {
		return cmds.ItemLock{InstanceID: o.requiredID("instanceId"), Locked: o.flag(o.required("locked"))}
	})

	define(readMailGrant)
	define(readMailSend)
	define(func(o object) cmds.MailClaim { return cmds.MailClaim{MailID: o.optionalID("mailId")} })

	define(readTradeOffer)
	define(func(o object) cmds.TradeAccept { return cmds.TradeAccept{TradeID: o.requiredID("tradeId")} })
	define(func(o object) cmds.TradeCancel { return cmds.TradeCancel{TradeID: o.requiredID("tradeId")} })

	define(readMarketList)
	define(func(o object) cmds.MarketBuy { return cmds.MarketBuy{OrderID: o.requiredID("orderId")} })
	define(func(o object) cmds.MarketCancel { return cmds.MarketCancel{OrderID: o.requiredID("orderId")} })
	define(func(o object) cmds.MarketBid {
		return cmds.MarketBid{OrderID: o.requiredID("orderId"), Amount: o.requiredAmount("amount")}
	})

	define(func(o object) cmds.GuildCreate { return cmds.GuildCreate{GuildID: o.requiredID("guildId")} })
	define(readGuildSetMember)
	define(func(o object) cmds.GuildDeposit {
		return cmds.GuildDeposit{GuildID: o.requiredID("guildId"), Goods: o.goodsIn("goods", withInstances)}
	})
	define(func(o object) cmds.GuildWithdraw {
		return cmds.GuildWithdraw{GuildID: o.requiredID("guildId"), Goods: o.goodsIn("goods", withInstances)}
	})

	define(func(o object) Expire {
		return Expire{Kind: o.oneOf("kind", "mail", "trade", "order"), ID: o.requiredID("id")}
	})
}

func (o object) times() int64 { return cmp.Or(o.amount(o.optional("count")), 1) }

func (o object) expiry(byDefault int64) int64 {
	seconds, _ := o.whole(o.optional("expiresInSeconds"), 1, maxExpiry)
	return cmp.Or(seconds, byDefault)
}

func readExchange(o object) cmds.Exchange {
	exchange := cmds.Exchange{Take: o.goodsIn("take", withInstances|orNothing), Give: o.goodsIn("give", orNothing)}
	if isEmpty(exchange.Take) && isEmpty(exchange.Give) {
		o.fail(o.at, "must take or give something")
	}
	return exchange
}

func readShopBuy(o object) cmds.ShopBuy {
	buy := cmds.ShopBuy{OfferID: o.requiredID("offerId"), Count: o.times()}
	if price := o.member("expectedPrice"); price.present {
		buy.ExpectedPrice = new(price.goods(orNothing))
		price.finish()
	}
	return buy
}

func readPlayerUpdate(o object) (update cmds.PlayerUpdate) {
	if at := o.optional("level"); at != absent {
		update.Level = new(o.integer(at, 1))
	}
	if at := o.optional("accountId"); at != absent {
		update.AccountID = new(o.id(at))
	}
	if at := o.optional("bagSlots"); at != absent {
		update.BagSlots = new(o.integer(at, 1))
	}
	return update
}

func readBatch(o object) (batch cmds.Batch) {
	list := o.required("commands")
	switch count := o.array(list); {
	case count == 0:
		o.fail(list, "must hold a command")
	case count > maxBatch:
		o.failLimit(list, count, maxBatch, "commands")
	}
	if o.fault != nil {
		return batch
	}
	for at := range o.children(list) {
		step := o.object(at)
		_, payload := step.typedPayload(inBatch)
		step.finish()
		if o.fault != nil {
			o.fault.Details.Index = new(len(batch.Commands))
			break
		}
		batch.Commands = append(batch.Commands, payload)
	}
	return batch
}

func readItemMove(o object) cmds.ItemMove {
	from, to := o.required("from"), o.required("to")
	move := cmds.ItemMove{From: o.integer(from, 0), To: o.integer(to, 0), Quantity: o.amount(o.optional("quantity"))}
	if move.From == move.To {
		o.fail(to, "is the slot that the move is from")
	}
	return move
}

func readMailGrant(o object) cmds.MailGrant {
	return cmds.MailGrant{
		Goods:            o.goodsIn("goods", withAttributes),
		MessageKey:       o.optionalID("messageKey"),
		ExpiresInSeconds: o.expiry(never),
	}
}

func readMailSend(o object) cmds.MailSend {
	return cmds.MailSend{
		To:               o.requiredID("to"),
		Goods:            o.goodsIn("goods", withInstances),
		MessageKey:       o.optionalID("messageKey"),
		ExpiresInSeconds: o.expiry(30 * day),
	}
}

func readTradeOffer(o object) cmds.TradeOffer {
	offer := cmds.TradeOffer{
		To:               o.requiredID("to"),
		Give:             o.goodsIn("give", withInstances|orNothing),
		Want:             o.goodsIn("want", withInstances|orNothing),
		ExpiresInSeconds: o.expiry(hour),
	}
	if isEmpty(offer.Give) && isEmpty(offer.Want) {
		o.fail(o.at, "must give or want something")
	}
	for _, id := range offer.Want.Instances {
		if slices.Contains(offer.Give.Instances, id) {
			o.fail(o.optional("want"), "names instance "+id+", which the offer also gives")
			break
		}
	}
	return offer
}

func readMarketList(o object) cmds.MarketList {
	return cmds.MarketList{
		Goods:            o.goodsIn("goods", withInstances),
		Currency:         o.requiredID("currency"),
		Price:            o.requiredAmount("price"),
		Auction:          o.flag(o.optional("auction")),
		ExpiresInSeconds: o.expiry(2 * day),
	}
}

func readGuildSetMember(o object) cmds.GuildSetMember {
	return cmds.GuildSetMember{
		GuildID:  o.requiredID("guildId"),
		MemberID: o.requiredID("memberId"),
		Role: cmds.Role(o.oneOf("role",
			string(cmds.RoleOwner), string(cmds.RoleOfficer), string(cmds.RoleMember), string(cmds.RoleNone))),
	}
}
