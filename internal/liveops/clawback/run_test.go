package clawback_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/liveops/clawback"
	"github.com/satchel/satchel/pkg/commands"
	"github.com/satchel/satchel/pkg/events"
)

// resold is a town in which ann has bought five tainted potions.
func resold(t *testing.T) *game {
	g := newTown(t)
	g.buy("eve", "cheapPotion", 5)
	g.sell("eve", "ann", stuff{"potion": 5}, 100)
	return g
}

// failing applies some commands, and loses the answers from then on.
type failing struct {
	*game
	left atomic.Int64
}

func (f *failing) Do(ctx context.Context, command commands.Command) (events.Result, error) {
	result, err := f.game.Do(ctx, command)
	if f.left.Add(-1) < 0 {
		return events.Result{}, errors.New("the network is down")
	}
	return result, err
}

func TestARunThatBreaksOffIsFinishedByTheNext(t *testing.T) {
	for answers := range int64(4) {
		g := resold(t)
		plan, sender := g.plan(cheap()), &failing{game: g}
		sender.left.Store(answers)
		_, err := clawback.Run(t.Context(), g, sender, plan, byStaff, nil)
		require.ErrorContains(t, err, "has no answer: the network is down")
		require.Empty(t, g.run(plan).Shortfalls)
		require.Equal(t, asAtFirst(nil), g.estates())
	}
}

func TestAnOlderPlanThatIsFinishedLaterRepeatsNothing(t *testing.T) {
	g := resold(t)
	older := g.plan(cheap())
	_, err := clawback.Run(t.Context(), g, &failing{game: g}, older, byStaff, nil)
	require.Error(t, err)
	g.undo(cheap())
	require.Zero(t, g.run(older).Applied)
	require.Equal(t, asAtFirst(nil), g.estates())
}

func TestAPlanRunsOnlyWhereItWasMade(t *testing.T) {
	elsewhere := newTown(t)
	_, err := clawback.Run(t.Context(), elsewhere, elsewhere, resold(t).plan(cheap()), byStaff, nil)
	require.ErrorContains(t, err, "another namespace")
	require.Equal(t, asAtFirst(nil), elsewhere.estates())
}

func TestTwoPlansOfOneIncidentPayOnce(t *testing.T) {
	g := resold(t)
	first, second := g.plan(cheap()), g.plan(clawback.Selection{Offers: []string{"cheapPotion"}})
	g.run(first)
	require.Zero(t, g.run(second).Applied)
	require.Equal(t, asAtFirst(nil), g.estates())
}

func TestALineThatIsChangedAfterItRanDoesNotRunAgain(t *testing.T) {
	g := resold(t)
	plan := g.plan(cheap())
	g.run(plan)
	plan.Lines = plan.Lines[len(plan.Lines)-1:]
	plan.Lines[0].Amount++
	require.Equal(t, []clawback.Shortfall{{Line: plan.Lines[0], Cause: "it has already run with another amount, and does not run twice"}}, g.run(plan).Shortfalls)
	require.Equal(t, asAtFirst(nil), g.estates())
}

func TestWhatMovedIsReportedAndTheNextPlanFollowsIt(t *testing.T) {
	g := resold(t)
	g.found("g", "bob", "eve")
	g.grant("bob", stuff{"ore": 30})
	g.must("bob", commands.GuildDeposit{GuildID: "g", Goods: stuff{"ore": 30}.goods()})
	g.buy("eve", "cheapOre", 1)
	g.must("eve", commands.GuildDeposit{GuildID: "g", Goods: stuff{"ore": 10}.goods()})
	plan := g.plan(cheap())

	g.sell("ann", "bob", stuff{"potion": 3}, 200)
	g.buy("ann", "potion", 1)
	g.must("eve", commands.GuildWithdraw{GuildID: "g", Goods: stuff{"ore": 10}.goods()})
	moved := g.run(plan).Shortfalls
	require.Len(t, moved, 1)
	require.Equal(t, "take   player:ann 5 item:potion", moved[0].Line.String())
	require.EqualValues(t, 3, moved[0].Done)

	require.Contains(t, fmt.Sprint(g.plan(cheap()).Lines), "give/2 player:ann")
	// The stale plan took ann's own potion, and clean ore from the vault. Both return.
	g.undo(cheap())
	require.Equal(t, asAtFirst(estates{"ann": {"gold": -10, "potion": 1}, "guild:g": {"ore": 30}}), g.estates())
}

func TestARunSpendsNoRequestIDBeforeTheUpgrade(t *testing.T) {
	g := resold(t)
	g.format = format.One
	_, err := clawback.Run(t.Context(), g, g, g.plan(cheap()), byStaff, nil)
	require.ErrorContains(t, err, "satchel upgrade")
	g.undo(cheap())
}

func TestABidThatAStalePlanTookComesBack(t *testing.T) {
	for _, sold := range []stuff{{"ore": 3}, {"ore": 3, "gold": 40}} {
		g := newTown(t)
		g.must("eve", commands.ShopSell(stuff{g.cheapSword(): 1}.goods()))
		g.must("eve", commands.Consume(stuff{"gold": 999}.goods()))
		g.grant("bob", stuff{"ore": 3})
		order := g.list("bob", sold, 50, true)
		g.must("eve", commands.MarketBid{OrderID: order, Amount: 70})
		plan := g.plan(cheap())

		g.must("ann", commands.MarketBid{OrderID: order, Amount: 200})
		g.run(plan)
		require.Empty(t, g.undo(cheap()).Forgiven)
		require.Equal(t, asAtFirst(estates{"eve": {"gold": -999}, "bob": {"ore": 3}}), g.estates())
	}
}

func TestAMistypedPlayerIsGivenNothing(t *testing.T) {
	g := resold(t)
	plan := g.plan(cheap())
	plan.Lines = []clawback.Line{{Verb: clawback.Give, Account: "player:anne", Amount: 100, Asset: "currency:gold"}}
	require.Contains(t, g.run(plan).Shortfalls[0].Cause, "not_found")
	require.NotContains(t, g.estates(), "anne")
}

func TestAMistypedAssetStopsTheWholePlan(t *testing.T) {
	g := resold(t)
	plan, before := g.plan(cheap()), g.estates()
	plan.Lines[len(plan.Lines)-1].Asset = "currency:glod"
	_, err := clawback.Run(t.Context(), g, g, plan, byStaff, nil)
	require.ErrorContains(t, err, `the catalog has no "currency:glod"`)
	require.Equal(t, before, g.estates())
}

func TestAPaymentComesBackThoughARollbackRemovedItsDefinition(t *testing.T) {
	g := resold(t)
	g.grant("bob", stuff{"ore": 3})
	g.must("bob", commands.TradeAccept{TradeID: g.must("eve", commands.TradeOffer{To: "bob", Give: stuff{g.cheapSword(): 1}.goods(), Want: stuff{"ore": 3}.goods()}).Created.Trades[0]})
	delete(g.catalog.Items, "ore")
	delete(g.catalog.Currencies, "gold")
	g.undo(cheap())
	require.Equal(t, asAtFirst(estates{"bob": {"ore": 3}}), g.estates())
}
