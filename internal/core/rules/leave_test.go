package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/intake"
	"github.com/satchel/satchel/internal/core/state"
	cmds "github.com/satchel/satchel/pkg/commands"
)

// Each way of holding things is here past what one event can carry, with the longest ids.
func TestAPlayerOfAnySizeIsClosedInParts(t *testing.T) {
	g, leaver, friend := hoard(t), longID(1), longID(2)
	stat := longID
	g.must(leaver, cmds.PlayerUpdate{AccountID: new("someone")})
	g.must(friend, cmds.Grant(gold(1000)))
	for from := 0; from < 1000; from += 250 {
		g.must(leaver, cmds.Grant(longCurrencies(from, 250)))
		g.must(leaver, cmds.Grant(longItems(from, 250)))
	}
	g.must(leaver, cmds.GuildCreate{GuildID: longID(3)})
	g.must(leaver, cmds.GuildDeposit{GuildID: longID(3), Goods: cmds.Goods{Instances: heavyGear(g, leaver, 40, stat)}})
	g.must(leaver, cmds.GuildDeposit{GuildID: longID(3), Goods: longItems(0, 250)})
	for range 2 {
		g.must(leaver, cmds.Grant(items("1002", 99*1500)))
		g.must(leaver, cmds.MailGrant{Goods: longItems(0, 250)})
		order := g.must(leaver, cmds.MarketList{Goods: cmds.Goods{Instances: heavyGear(g, leaver, 8, stat)[:8]}, Currency: "gold", Price: 1, Auction: true})
		g.must(friend, cmds.MarketBid{OrderID: order.Data.Created.Orders[0], Amount: 100})
		g.must(friend, cmds.TradeOffer{To: leaver, Give: cmds.Goods{Instances: heavyGear(g, friend, 40, stat)}})
	}
	for range 3 {
		g.must(leaver, repeated(cmds.MailGrant{Goods: gold(1)}, 70))
	}
	g.must(friend, repeated(cmds.MailSend{To: leaver, Goods: gold(1)}, 50))

	parts := 1
	for g.must(leaver, cmds.PlayerClose{}); g.player(leaver).Profile().Restriction.Closing; parts++ {
		require.Empty(t, g.player(leaver).Profile().AccountID)
		require.Less(t, parts, 30)
		g.must(leaver, intake.Expire{Kind: string(state.KindStanding), ID: leaver})
	}
	require.Greater(t, parts, 5)
	require.Empty(t, g.unforeseen)
	g.audit()
	g.checkReplay()

	friends := map[string]int64{}
	for held, amount := range g.books {
		mail, _ := g.stored.Documents[state.Key{Kind: state.KindMail, ID: strings.TrimPrefix(held.Account, "mail:")}].(*state.Mail)
		require.True(t, held.Account == "player:"+friend || mail != nil && mail.To == friend, fmt.Sprint(held, " is left"))
		friends[held.Asset] += amount
	}
	require.Equal(t, map[string]int64{"currency:gold": 1000, "item:3001": 80}, friends)
}

func TestTheOwnerOfTheLargestGuildIsClosed(t *testing.T) {
	g, owner, guild := hoard(t), longID(0), longID(1)
	g.must(owner, cmds.GuildCreate{GuildID: guild})
	for from := 0; from < 999; from += 37 {
		var enrol cmds.Batch
		for n := range 37 {
			enrol.Commands = append(enrol.Commands, cmds.GuildSetMember{GuildID: guild, MemberID: longID(1 + from + n), Role: cmds.RoleOfficer})
		}
		g.must(owner, enrol)
	}
	for from, count := 0, 250; count > 0; {
		g.must(owner, cmds.Grant(longItems(from, count)))
		if g.send(owner, cmds.GuildDeposit{GuildID: guild, Goods: longItems(from, count)}).Data.Error == nil {
			from += count
		} else {
			count /= 4
		}
	}
	g.must(owner, cmds.PlayerClose{})
	roster := g.stored.Documents[state.Key{Kind: state.KindGuild, ID: guild}].(*state.Guild)
	require.Len(t, roster.Members, 999)
	require.Equal(t, state.Member{PlayerID: longID(1), Role: cmds.RoleOwner}, roster.Members[0])
}
