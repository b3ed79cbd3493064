package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/harness/testenv"
	"github.com/satchel/satchel/internal/store"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func TestTheEconomyOnTwoProcessors(t *testing.T) {
	t.Parallel()
	c := newPair(t)
	t.Run("all at once", func(t *testing.T) {
		for name, play := range map[string]func(*cluster){
			"a thousand buyers of one order":        thousandBuyers,
			"a busy vault beside rings of trades":   vaultAndRings,
			"cancel, cancel, buy and expiry race":   raceOnOrders,
			"one receipt for players everywhere":    oneReceipt,
			"one mail claimed under two ids":        claimedTwice,
			"deadlines pass":                        deadlines,
			"names that look like paths or filters": oddNames,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				play(c.with(t))
			})
		}
	})
	c.verify()
}

func thousandBuyers(c *cluster) {
	buyers := names("buyer", 1000)
	c.fund(buyers, 100)
	order := c.must("seller", commands.MarketList{Goods: c.sword("seller"), Currency: "gold", Price: 19}).Created.Orders[0]

	assert.Equal(c.t, map[events.Code]int{"": 1, events.Closed: 999}, tally(c.all(each(buyers, commands.MarketBuy{OrderID: order})...)))
	assert.EqualValues(c.t, 1000*100-19, c.goldOf(buyers...))
	assert.EqualValues(c.t, 18, c.must("seller", commands.MailClaim{}).Changed.Currencies["gold"])
}

// newGuild returns 200 officers, each with 100 gold.
func newGuild(c *cluster, guild string) []string {
	members := names(guild+"-member", 200)
	c.fund(members, 100)
	founding := []commands.Command{client.NewCommand(guild, commands.GuildCreate{GuildID: guild})}
	for _, member := range members {
		founding = append(founding, client.NewCommand(guild, commands.GuildSetMember{GuildID: guild, MemberID: member, Role: commands.RoleOfficer}))
	}
	require.Equal(c.t, map[events.Code]int{"": 201}, tally(c.all(founding...)))
	return members
}

func vaultAndRings(c *cluster) {
	members := newGuild(c, "vault")
	heirloom := c.sword(members[0])
	c.must(members[0], commands.GuildDeposit{GuildID: "vault", Goods: heirloom})
	var churn []commands.Command
	for range 2 {
		churn = append(churn, each(members, commands.GuildDeposit{GuildID: "vault", Goods: gold(10)})...)
		churn = append(churn, each(members, commands.GuildWithdraw{GuildID: "vault", Goods: gold(7)})...)
	}
	churned := c.submit(churn...)
	grabbed := c.submit(each(members, commands.GuildWithdraw{GuildID: "vault", Goods: heirloom})...)

	ring := onEachPartition("ring")
	c.fund(ring, 100)
	var held []commands.Goods
	for _, trader := range ring {
		held = append(held, c.sword(trader))
	}
	for lap := range 3 {
		var offers, accepts []commands.Command
		for i := range ring {
			from, to := ring[(i+lap)%len(ring)], ring[(i+lap+1)%len(ring)]
			offers = append(offers, client.NewCommand(from, commands.TradeOffer{To: to, Give: held[i], Want: gold(5)}))
		}
		for i, offer := range c.all(offers...) {
			require.Nil(c.t, offer.Error)
			accepts = append(accepts, client.NewCommand(ring[(i+lap+1)%len(ring)], commands.TradeAccept{TradeID: offer.Created.Trades[0]}))
		}
		require.Equal(c.t, map[events.Code]int{"": len(ring)}, tally(c.all(accepts...)))
	}
	c.all(each(ring, commands.MailClaim{})...)

	assert.EqualValues(c.t, 100*len(ring), c.goldOf(ring...))
	assert.Equal(c.t, map[events.Code]int{"": len(churn)}, tally(churned()))
	assert.Equal(c.t, 1, tally(grabbed())[""])
	assert.EqualValues(c.t, 200*(100-6), c.goldOf(members...))
	c.must(members[0], commands.GuildWithdraw{GuildID: "vault", Goods: gold(200 * 6)})
}

// raceOnOrders runs half of its races at once, and half around the orders' deadline.
func raceOnOrders(c *cluster) {
	sellers, buyers := onEachPartition("racing-seller"), onEachPartition("racing-buyer")
	c.fund(buyers, 100)
	var orders []string
	for _, seller := range sellers {
		orders = append(orders, c.must(seller, commands.MarketList{Goods: c.sword(seller), Currency: "gold", Price: 1, ExpiresInSeconds: 2}).Created.Orders[0])
	}
	for i, seller := range sellers {
		if i == len(sellers)/2 {
			c.must("pacer", commands.MailGrant{Goods: gold(1), ExpiresInSeconds: 1})
			c.awaitNoOpenMail("pacer")
		}
		cancel := commands.MarketCancel{OrderID: orders[i]}
		race := append(each(buyers, commands.MarketBuy{OrderID: orders[i]}), client.NewCommand(seller, cancel), client.NewCommand(seller, cancel))
		counts := tally(c.all(race...))
		assert.LessOrEqual(c.t, counts[""], 1)
		assert.Equal(c.t, len(race), counts[""]+counts[events.Closed])
	}
	everyone := append(sellers, buyers...)
	testenv.Eventually(c.t, "each sword to be in one bag", func() bool {
		c.all(each(sellers, commands.MailClaim{})...)
		swords := 0
		for _, player := range c.owned(everyone...) {
			for _, chunk := range player.Chunks {
				swords += len(chunk.Slots)
			}
		}
		require.LessOrEqual(c.t, swords, len(sellers))
		return swords == len(sellers)
	})
}

func oneReceipt(c *cluster) {
	players := onEachPartition("redeemer")
	for _, receipt := range names("receipt", 5) {
		claims := each(players, commands.Grant(gold(10)))
		for i := range claims {
			claims[i].OnceKey = receipt
		}
		assert.Equal(c.t, map[events.Code]int{"": 1, events.AlreadyUsed: partitions - 1}, tally(c.all(claims...)))
	}
	assert.EqualValues(c.t, 50, c.goldOf(players...))
}

func claimedTwice(c *cluster) {
	claim := commands.MailClaim{MailID: c.must("eager", commands.MailGrant{Goods: gold(3)}).Created.Mail[0]}
	assert.Equal(c.t, map[events.Code]int{"": 1, events.Closed: 1}, tally(c.all(each([]string{"eager", "eager"}, claim)...)))
	assert.EqualValues(c.t, 3, c.goldOf("eager"))
}

func deadlines(c *cluster) {
	c.fund([]string{"sender", "offerer", "low", "high"}, 100)
	c.must("sender", commands.MailSend{To: "absent", Goods: gold(40), ExpiresInSeconds: 1})
	c.must("offerer", commands.TradeOffer{To: "absent", Give: gold(40), Want: client.Items("1001", 1), ExpiresInSeconds: 1})
	lot := c.sword("auctioneer")
	auction := c.must("auctioneer", commands.MarketList{Goods: lot, Currency: "gold", Price: 10, Auction: true, ExpiresInSeconds: 15}).Created.Orders[0]
	c.must("low", commands.MarketBid{OrderID: auction, Amount: 10})
	c.must("high", commands.MarketBid{OrderID: auction, Amount: 20})

	for player, balance := range map[string]int64{"sender": 100, "offerer": 100, "low": 100, "auctioneer": 19} {
		assert.Equal(c.t, balance, c.awaitClaim(player).Changed.Currencies["gold"], player)
	}
	assert.Equal(c.t, lot.Instances[0], c.awaitClaim("high").Changed.Slots[0].InstanceID)
	again := c.all(each([]string{"sender", "offerer", "low", "high", "auctioneer", "absent"}, commands.MailClaim{})...)
	assert.Zero(c.t, tally(again)[""], "each closed once")
}

func oddNames(c *cluster) {
	odd := []string{"a.b", "a..b", "$x", "a:b", "치유"}
	for i, name := range odd {
		next := odd[(i+1)%len(odd)]
		c.must(name, commands.Batch{Commands: []commands.Payload{
			commands.Grant(gold(10)),
			commands.GuildCreate{GuildID: name},
			commands.GuildSetMember{GuildID: name, MemberID: next, Role: commands.RoleOfficer},
			commands.GuildDeposit{GuildID: name, Goods: gold(4)},
			commands.MailSend{To: next, Goods: gold(6)},
		}})
		c.must(next, commands.GuildWithdraw{GuildID: name, Goods: gold(4)})
		c.must(next, commands.MailClaim{})
	}
	assert.EqualValues(c.t, 10*len(odd), c.goldOf(odd...))
	first, second := client.Grant("x:y", gold(1)), client.Grant("x", gold(2))
	first.RequestID, second.RequestID = "z", "y:z"
	c.all(first, second)
	assert.EqualValues(c.t, 3, c.goldOf("x:y", "x"))
}

func (c *cluster) awaitClaim(player string) (claim events.Result) {
	testenv.Eventually(c.t, "mail for "+player, func() bool {
		claim = c.all(client.NewCommand(player, commands.MailClaim{}))[0]
		return claim.Error == nil
	})
	return claim
}

func (c *cluster) awaitNoOpenMail(player string) {
	testenv.Eventually(c.t, "the sweeper", func() bool {
		// As of long ago, no deadline hides a mail that the sweeper has yet to close.
		open, err := c.store.OpenMail(c.t.Context(), store.Recipient, player, time.Unix(0, 0), store.Paging{Limit: 1})
		require.NoError(c.t, err)
		return len(open.Items) == 0
	})
}
