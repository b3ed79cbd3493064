package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/core/rules"
	"github.com/satchel/satchel/internal/core/state"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

func origins(decided ...*state.Event) (list []state.Origin) {
	for _, e := range decided {
		list = append(list, state.Origin{Partition: e.Data.Partition, Position: e.Data.Position})
	}
	return list
}

func TestEventsFollowTheOtherPartitionsThatTheyRead(t *testing.T) {
	g := newGame(t)
	g.must("p1", commands.Grant(gold(9)))
	g.must("p3", commands.Grant(gold(9)))
	first := g.must("p1", commands.MailSend{To: "p2", Goods: gold(1)})
	second := g.must("p1", commands.MailSend{To: "p2", Goods: gold(1)})
	third := g.must("p3", commands.MailSend{To: "p2", Goods: gold(1)})
	g.must("p2", commands.MailGrant{Goods: gold(1)})
	require.Empty(t, second.Data.Replay.After)
	require.Equal(t, []string{"p2"}, second.Data.Affects)

	claim := g.must("p2", commands.MailClaim{})
	require.Equal(t, origins(third, second), claim.Data.Replay.After)
	require.Empty(t, claim.Data.Affects)

	refused := g.send("p1", commands.MailClaim{MailID: first.Data.Created.Mail[0]})
	require.Equal(t, events.Rejected, refused.Data.Status)
	require.Equal(t, origins(claim), refused.Data.Replay.After)

	spend := commands.Command{PlayerID: "p1", OnceKey: "receipt", Payload: commands.Grant(gold(1))}
	spent := g.sendCommand(spend)
	spend.PlayerID = "p2"
	require.Equal(t, origins(spent), g.sendCommand(spend).Data.Replay.After)
}

func TestARosterChangeConflictsWithAWithdrawal(t *testing.T) {
	g := newGame(t)
	g.must("p1", commands.GuildCreate{GuildID: "g"})
	set := func(memberID string) commands.Payload {
		return commands.GuildSetMember{GuildID: "g", MemberID: memberID, Role: commands.RoleOfficer}
	}
	e := g.must("p1", commands.Batch{Commands: []commands.Payload{set("p3"), set("p2"), set("p3")}})
	effects := e.Data.Replay.Effects
	require.Len(t, effects.Vaults, 1)
	require.EqualValues(t, 2, effects.Vaults[0].Version)
	require.EqualValues(t, 2, effects.Guilds[0].Version)
	require.Equal(t, []string{"p2", "p3"}, e.Data.Affects)
}

func TestNeedsForeseesWhatCommandsRead(t *testing.T) {
	g := newGame(t)
	ids := g.must("p1", commands.Grant(items("3001", 4))).Data.Created.Instances
	sword := func(i int) commands.Goods { return commands.Goods{Instances: ids[i : i+1]} }
	g.must("p2", commands.Grant(gold(99)))
	g.must("p1", commands.ItemEquip{InstanceID: ids[0]})
	g.must("p1", commands.ItemEquip{InstanceID: ids[1]})
	g.must("p1", commands.ItemUnequip{Slot: "weapon"})
	g.must("p1", commands.MailSend{To: "p2", Goods: sword(0)})
	g.must("p2", commands.MailClaim{})
	trade := g.must("p1", commands.TradeOffer{To: "p2", Give: sword(1), Want: sword(0)}).Data.Created.Trades[0]
	g.must("p2", commands.TradeAccept{TradeID: trade})
	order := g.must("p1", commands.MarketList{Goods: sword(2), Currency: "gold", Price: 1}).Data.Created.Orders[0]
	g.must("p2", commands.MarketBuy{OrderID: order})
	g.must("p1", commands.GuildCreate{GuildID: "g"})
	g.must("p1", commands.GuildDeposit{GuildID: "g", Goods: sword(3)})
	g.must("p1", commands.GuildWithdraw{GuildID: "g", Goods: sword(3)})
	g.must("p1", commands.MarketList{Goods: sword(3), Currency: "gold", Price: 1})
	g.checkEverythingExpires()
	require.Zero(t, g.misses)
}

func TestTimesAreUTCToTheMillisecond(t *testing.T) {
	g := newGame(t)
	g.now = time.Date(2030, 1, 1, 21, 0, 0, 1_999_999, time.FixedZone("KST", 9*60*60))
	g.must("p1", commands.MailGrant{Goods: gold(1), ExpiresInSeconds: 1})
	require.Contains(t, string(g.encoded[0]), `"time":"2030-01-01T12:00:00.001Z"`)
	require.Contains(t, string(g.encoded[0]), `"expiresAt":"2030-01-01T12:00:01.001Z"`)
	g.checkReplay()
}

func (g *game) decideAlone(w *state.World, playerID string, payload commands.Payload) (rules.Decision, error) {
	record, err := commands.Command{RequestID: "alone", PlayerID: playerID, Payload: payload}.MarshalJSON()
	require.NoError(g.t, err)
	request, err := rules.Parse(record)
	require.NoError(g.t, err)
	w.AddPlayer(g.player(playerID))
	return rules.Decide(w, request, rules.Setting{Format: format.Latest, Catalog: g.catalog, Now: g.now})
}

func TestWhatIsNotLoadedIsAskedFor(t *testing.T) {
	for _, c := range []struct {
		payload commands.Payload
		want    state.Needs
	}{
		{commands.MarketBuy{OrderID: "o"}, state.Needs{Documents: []state.Key{{Kind: state.KindOrder, ID: "o"}}}},
		{commands.MailClaim{}, state.Needs{Inboxes: []state.Inbox{{PlayerID: "p1", Limit: 100}}}},
		{commands.MailSend{To: "p2", Goods: gold(1)}, state.Needs{Listings: []state.Listing{{Kind: state.KindMail, PlayerID: "p1"}}}},
	} {
		w := state.NewWorld()
		w.Load(state.Needs{Documents: []state.Key{{Kind: state.KindBroadcasts, ID: state.BroadcastsID}}}, state.Found{})
		decision, err := newGame(t).decideAlone(w, "p1", c.payload)
		require.NoError(t, err)
		require.Equal(t, rules.Decision{Missing: c.want, Work: decision.Work}, decision)
		require.Positive(t, decision.Work)
	}
}

func TestAnInstanceWithTwoHoldersIsAnErrorAndNotAPayout(t *testing.T) {
	g := newGame(t)
	effects := g.must("p1", commands.MailGrant{Goods: items("3001", 1)}).Data.Replay.Effects
	effects.Instances[0].Owner = "player:p2"
	w := state.NewWorld()
	w.Load(state.Needs{}, state.Found{Documents: []state.Document{effects.Mail[0], effects.Instances[0]}})
	_, err := g.decideAlone(w, "p1", commands.MailClaim{MailID: effects.Mail[0].ID})
	require.ErrorContains(t, err, "whose owner is player:p2")
}
