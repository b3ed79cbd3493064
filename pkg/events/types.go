package events

// The types of event: one for each type of command, and one for every rejection.
const (
	TypeCommandRejected = "satchel.command.rejected"
	TypeBatchApplied    = "satchel.batch.applied"
	TypePlayerUpdated   = "satchel.player.updated"

	TypeGoodsGranted   = "satchel.goods.granted"
	TypeGoodsConsumed  = "satchel.goods.consumed"
	TypeGoodsExchanged = "satchel.goods.exchanged"
	TypeLootRolled     = "satchel.loot.rolled"

	TypeItemPurchased        = "satchel.item.purchased"
	TypeItemSold             = "satchel.item.sold"
	TypeItemCrafted          = "satchel.item.crafted"
	TypeItemUsed             = "satchel.item.used"
	TypeItemMoved            = "satchel.item.moved"
	TypeItemEquipped         = "satchel.item.equipped"
	TypeItemUnequipped       = "satchel.item.unequipped"
	TypeItemUpgradeAttempted = "satchel.item.upgrade_attempted"
	TypeItemRepaired         = "satchel.item.repaired"
	TypeItemDamaged          = "satchel.item.damaged"
	TypeItemLockSet          = "satchel.item.lock_set"

	TypeMailGranted = "satchel.mail.granted"
	TypeMailSent    = "satchel.mail.sent"
	TypeMailClaimed = "satchel.mail.claimed"

	TypeTradeOffered   = "satchel.trade.offered"
	TypeTradeAccepted  = "satchel.trade.accepted"
	TypeTradeCancelled = "satchel.trade.cancelled"

	TypeOrderListed    = "satchel.order.listed"
	TypeOrderBought    = "satchel.order.bought"
	TypeOrderCancelled = "satchel.order.cancelled"
	TypeBidPlaced      = "satchel.bid.placed"

	TypeGuildCreated   = "satchel.guild.created"
	TypeGuildMemberSet = "satchel.guild.member_set"
	TypeGoodsDeposited = "satchel.goods.deposited"
	TypeGoodsWithdrawn = "satchel.goods.withdrawn"

	// TypeEscrowExpired closes a mail, trade or order at its deadline, which settles an auction.
	TypeEscrowExpired = "satchel.escrow.expired"
)

// The kinds of [Notice].
const (
	NoticeMail           = "mail"
	NoticeExpired        = "expired"
	NoticeTradeOffered   = "trade_offered"
	NoticeTradeAccepted  = "trade_accepted"
	NoticeTradeCancelled = "trade_cancelled"
	NoticeSold           = "sold"
	NoticeBid            = "bid"
	NoticeOutbid         = "outbid"
	NoticeWon            = "won"
	NoticeRole           = "role"
)
